--TEST--
A Symfony application: with single_flight, one process computes a cache item for all who miss it
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Contracts\Cache\ItemInterface;

require __DIR__ . '/support.php';

Backend::choose('redis', Backend::start('redis'));
configure_bundle('single_flight: true');
$services = services();
foreach (['plain', 'tagged', 'chained'] as $pool) {
    $ask = static fn(): Child => in_application("say(json_encode(\$services->get('{$pool}')->get('page', function () { say('computes'); return json_decode(hear()); })));");
    $builder = $ask();
    $builder->expect('computes');
    $waiters = [$ask(), $ask()];
    until('both wait', static fn(): bool => waiters() === 2);
    same('other', $services->get($pool)->get('other_page', static fn(): string => 'other'));
    $value = $pool === 'plain' ? 'null' : '7';
    $builder->send($value);
    same(array_fill(0, 3, "{$value}\n"), array_map(static fn(Child $child): string => $child->finish(), [$builder, ...$waiters]), $pool);
}

$cache = $services->get('tagged');
same(8, $cache->get('page', static fn(ItemInterface $item): int => $item->tag('t')->expiresAfter(60) ? 8 : 0, INF), 'computed again by force');
same(8, $cache->get('page', static fn(): int => 9, 0));
$cache->invalidateTags(['t']);
same(10, $cache->get('page', static function (ItemInterface $item, bool &$save): int {
    $save = false;

    return 10;
}));
same(false, $cache->hasItem('page'));
done();
--EXPECT--
ok
