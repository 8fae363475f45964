--TEST--
A full Redis refuses new holds with an error, and still renews and releases the old
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(['maxmemory-policy noeviction']);
$lock = new_lock(ttl: 0.6);
$names = ['a', 'read', 'shared', 'one', 'other', 'forced', 'detached'];
$lock->lock('a');
$lock->lockShared('read');
$readers = [new_lock(ttl: 0.6), new_lock(ttl: 0.6)];
array_map(static fn(\SLock $reader) => $reader->lockShared('shared'), $readers);
$lock->lockAll(['one', 'other']);
$lock->detach($lock->lock('forced'), 60);
$token = $lock->detach($lock->lock('detached'), 60);
$standing = static fn(): int => $redis->command('EXISTS', ...array_map(key_of(...), $names));
$redis->command('CONFIG', 'SET', 'maxmemory', 1);
refused($lock, 'maxmemory');
throughout(1, static fn() => same(count($names), $standing(), 'the holds that stand'));
same('', error_log_of(static function () use ($lock, $readers, $token): void {
    same([true, true], [$lock->release('a'), $lock->release('read')]);
    same([true, true], [$readers[0]->release('shared'), $readers[1]->release('shared')]);
    $lock->releaseAll();
    same([true, true], [$lock->forceRelease('forced'), $lock->releaseDetached('detached', $token)]);
}));
same(0, $standing(), 'the holds that stand');
done();
--EXPECT--
ok
