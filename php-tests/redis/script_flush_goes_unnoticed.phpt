--TEST--
SCRIPT FLUSH before any step changes nothing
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
$lock = new_lock(ttl: 0.6);
$waiter = new Peer();
$flushed = static function (callable $call) use ($redis): mixed {
    $redis->command('SCRIPT', 'FLUSH');

    return $call();
};
works($lock);
same(true, $flushed(static fn() => $lock->tryLock('a')));
check($flushed(static fn() => $lock->fence('a')) > 0, 'there is a fence');
$flushed(static fn() => $lock->extend('a'));
same('exclusive', $flushed(static fn() => $lock->inspect('a'))['mode']);
$waiter->queue('lock', 'a');
throughout(1, static fn() => same(true, $flushed(static fn() => $lock->holds('a'))));
same(true, $flushed(static fn() => $lock->release('a')));
same('a', $waiter->result());
$lock->lockAll(['b', 'c']);
same('', error_log_of(static fn() => $flushed($lock->clean(...))));
free('b', 'c');
done();
--EXPECT--
ok
