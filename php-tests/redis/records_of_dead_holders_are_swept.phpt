--TEST--
The record of a dead holder whose name nobody asks for is swept, in two steps that a renewal can come between
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$record = static fn(string $name): ?string => $redis->command('HGET', STATE, key_of($name));
$age = static fn(string $name) => $redis->command('HSET', STATE, key_of($name), preg_replace('/^(\w)\d+/', '${1}1000', $record($name)));
// Each new connection has a chance to sweep.
$sweepUntil = static fn(string $what, callable $fact) => until($what, static function () use ($redis, $fact): bool {
    drop_clients($redis);

    return briefly(new_lock())->tryLock('other') && $fact();
});
[$dead, $alive] = [new Peer(['ttl' => 0.2]), new Peer(['ttl' => 600])];
$dead->lock('dead');
$alive->lock('alive');
$dead->kill();
$alive->freeze();
array_map($age, ['dead', 'alive']);

$sweepUntil('both records are noted', static fn(): bool => $record('dead')[0] . $record('alive')[0] === 'WW');
$alive->thaw();
until('the running holder has renewed', static fn(): bool => $record('alive')[0] === 'w');
$age('dead');
$sweepUntil('the record is swept', static fn(): bool => $record('dead') === null);
same(true, $alive->release('alive'));
done();
--EXPECT--
ok
