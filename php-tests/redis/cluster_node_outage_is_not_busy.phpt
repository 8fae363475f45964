--TEST--
A frozen or dead cluster node is an error in time for its own names, and the others work
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$cluster = new RedisCluster();
Backend::choose('cluster', $cluster->dsn('timeout=0.2'));
$lock = new_lock();
works($lock, 'refused');
$owner = static fn(string $name): RedisServer => $cluster->masterOf($cluster->slotOf(key_of($name)));
$node = $owner('refused');
$elsewhere = current(array_filter(range('a', 'z'), static fn(string $name): bool => $owner($name) !== $node));
$node->freeze();
takes(0.2, 3, static fn() => refused($lock));
works($lock, $elsewhere);
free($elsewhere);
$node->stop();
takes(0, 3, static fn() => refused($lock));
works($lock, $elsewhere);
done();
--EXPECT--
ok
