--TEST--
On a server that evicts, a reader costs no more among many, and all come back after eviction
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis(['maxmemory-policy volatile-lru']);
$readers = array_map(static fn(): \SLock => new_lock(ttl: 600), range(1, 100));
array_map(static fn(\SLock $reader) => $reader->lockShared('a'), $readers);
$before = info($redis, 'total_commands_processed');
array_map(static fn(\SLock $reader) => $reader->extend('a'), $readers);
between(100, 8000, info($redis, 'total_commands_processed') - $before, 'commands for 100 renewals');
$redis->command('DEL', key_of('a'));
same(100, count($readers[0]->inspect('a')['holders']));
same(array_fill(0, 100, true), array_map(static fn(\SLock $reader): bool => $reader->release('a'), $readers));
free('a');
done();
--EXPECT--
ok
