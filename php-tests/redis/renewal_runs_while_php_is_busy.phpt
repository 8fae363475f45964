--TEST--
A job that computes for several leases keeps its lock, on a lease that never grows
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
$job = new Child(<<<'PHP'
    $lock = new_lock(ttl: 0.5);
    $lock->lock('a');
    $lock->lockShared('b');
    say('holding');
    for ($end = now() + 2; now() < $end;);
    hear();
    say(json_encode([$lock->release('a'), $lock->release('b')]));
    PHP);
$job->expect('holding');
$value = value_of($redis, 'a');
throughout(2, static function () use ($redis, $value): void {
    same($value, value_of($redis, 'a'));
    between(1, 500, $redis->command('PTTL', key_of('a')), 'the expiry');
    held('b');
});
same("[true,true]\n", $job->finish());
done();
--EXPECT--
ok
