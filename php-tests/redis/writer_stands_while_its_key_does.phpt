--TEST--
Every call agrees that a writer stands while its key does, though the end in its record has passed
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
$lock = new_lock();
$lock->lock('job');
$token = $lock->detach('job', 600);
$record = $redis->command('HGET', STATE, key_of('job'));
$redis->command('HSET', STATE, key_of('job'), preg_replace('/^w\d+/', 'w1000', $record));

same('exclusive', $lock->inspect('job')['mode'] ?? null);
between(300, 600, $lock->remainingDetached('job', $token));
same(false, $lock->tryLock('job'));

$redis->command('DEL', key_of('job'));
same(null, $lock->inspect('job'));
same(null, $lock->remainingDetached('job', $token));
free('job');
done();
--EXPECT--
ok
