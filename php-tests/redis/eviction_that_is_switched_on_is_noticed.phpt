--TEST--
Holds get their records when the policy changes under them, and dead holders leave none behind
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(grace: 1);
$recorded = static fn(string $name): bool => $redis->command('HEXISTS', STATE, key_of($name)) === 1;
check(outlasts(static function () use ($redis, $recorded): void {
    $redis->command('CONFIG', 'SET', 'maxmemory-policy', 'volatile-ttl');
    $redis->command('CONFIG', 'SET', 'maxmemory', '3mb');
    until('the hold has a record', static fn(): bool => $recorded('job'), 5);
    fill_cache($redis);
}, 0.5), 'the hold outlasts eviction');
[$doomed, $other] = [new Peer(['ttl' => 0.5]), new Peer()];
$doomed->lock('dead');
check($recorded('dead'), 'there is a record');
$doomed->kill();
$other->lock('alive');
until('the record is swept', static fn(): bool => !$recorded('dead'), 5);
same([true, true], [$recorded('alive'), $other->release('alive')]);
done();
--EXPECT--
ok
