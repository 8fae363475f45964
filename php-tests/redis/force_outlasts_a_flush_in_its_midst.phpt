--TEST--
A force that a flush interrupts still ends the hold of one who can't hear of it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis(['user deaf on >secret ~* resetchannels +@all']);
$holder = connected_peer(['dsn' => "redis://deaf:secret@{$redis->address()}", 'ttl' => 60]);
$operator = connected_peer();
$holder->lock('job');
$holder->freeze();
$operator->begin('forceRelease', 'job');
until('the key is gone', static fn(): bool => value_of($redis, 'job') === null);
$redis->command('FLUSHALL');
$holder->thaw();
same([true, true], [$operator->result(), $operator->tryLock('job')], 'the force and the next try');
lost($holder, 'job');
done();
--EXPECT--
ok
