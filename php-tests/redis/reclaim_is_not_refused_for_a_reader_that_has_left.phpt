--TEST--
A reader takes its lock back from a void grant, although a later reader had reclaimed it before
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_cache();
[$earlier, $later, $writer] = [new Peer(['ttl' => 60]), new Peer(['ttl' => 60]), new Peer()];
$writer->lock('void', PATIENCE);
$void = value_of($redis, 'void');
$writer->release('void');
$earlier->lockShared('a');
usleep(5000);
$later->lockShared('a');
evict($redis, STATE);
free('a name that waits out the grace period');
$later->release('a');
// Both keys are evicted, and a newcomer is granted the lock before it learns of that.
$redis->command('EVAL', 'redis.call("DEL", KEYS[1]) redis.call("SET", KEYS[2], ARGV[1], "PX", 300)', 2, STATE, key_of('a'), $void);
same(false, $writer->begin('lock', 'a', PATIENCE)->speaks(1.5), 'the writer got in beside the reader');
same([true, 'a', true], [$earlier->release('a'), $writer->result(), $writer->release('a')]);
done();
--EXPECT--
ok
