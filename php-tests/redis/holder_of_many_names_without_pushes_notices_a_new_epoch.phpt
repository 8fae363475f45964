--TEST--
A holder of many names, without pub/sub, notices that a server has forgotten only some
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$proxy = new Twemproxy(2);
Backend::choose('redis', $proxy->dsn(grace: 3));
$flushed = $proxy->shardOf(key_of('job'));
$others = array_filter(range(1, 3000), static fn(int $name): bool => $proxy->shardOf(key_of((string) $name)) !== $flushed);
$lock = new_lock(ttl: 60);
$lock->lockAll(array_slice($others, 0, 300), PATIENCE);
$lock->lock('job');
$flushed->command('FLUSHDB');
held('job');
same('', error_log_of($lock->clean(...)), 'behind twemproxy');

$redis = use_cache([NO_CHANNELS]);
$lock = new_lock(ttl: 60);
$lock->lockAll(range(1, 300), PATIENCE);
evict($redis, STATE);
until('the records are back', static fn(): bool => $redis->command('HLEN', STATE) > 300, 10);
free('a name that waits out the grace period');
evict($redis, key_of('7'), key_of('200'));
held(7, 200);
same('', error_log_of($lock->clean(...)), 'without channels');
done();
--EXPECT--
ok
