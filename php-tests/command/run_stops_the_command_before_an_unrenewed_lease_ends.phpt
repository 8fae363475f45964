--TEST--
On Redis, slock run outlasts its lease, and in an outage stops the command before the lease ends
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
$run = slock('run', '--dsn=' . $redis->dsn('timeout=0.2'), '--ttl=2', 'job', '--', 'sh', '-c', FAMILY);
$family = family($run);
same(false, $run->speaks(2.5));
same($family, alive($family));

// The pause keeps a renewal from falling between the question and the freeze.
$client = new RedisClient($redis->port);
array_map(fn(array $words) => $client->command(...$words), [['MULTI'], ['PTTL', 'sl:job'], ['CLIENT', 'PAUSE', 2000]]);
$expiry = now() + $client->command('EXEC')[0] / 1000;
$redis->freeze();
until('the command is gone', fn() => alive($family) === []);
check(now() < $expiry, 'the command ended within the lease');
$redis->thaw();
contains('could not be renewed', ends_with(70, $run));

$redis->stop();
$refusal = ends_with(69, slock('run', '--skip', '--dsn=' . $redis->dsn('password=hunter2'), 'job', '--', 'echo', 'it ran'));
lacks('it ran', $refusal);
lacks('hunter2', $refusal);
done();
--EXPECT--
ok
