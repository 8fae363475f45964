--TEST--
On a cluster, names with any braces lock, fence and wake, with side keys in the same slot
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
Backend::choose('cluster', redis_dsn("redis+cluster://{$cluster->nodes[0]->address()}"));
$names = ['plain', '{tag}', 'a{tag}b', '{}', '{}{tag}', 'a{}b', '{', '}', '}{', 'a}b', 'a{b', '{{tag}}', '{a}{b}', '}{tag}', "\0\xff{\r\n}"];
$lock = new_lock();
$waiter = new Peer();
foreach ($names as $name) {
    works($lock, $name);
    hands_over($lock, $waiter, $name);
}
$lock->lockAll($names);
sort($names, SORT_STRING);
same($names, array_column($lock->locks(), 'mutex'));
$lock->clean();
free(...$names);

$slots = array_map(static fn(string $name): int => $cluster->slotOf(key_of($name)), $names);
$sideKeys = array_merge(...array_map(keys_of_locks(...), $cluster->nodes));
check($sideKeys !== [], 'there are side keys');
same([], array_diff(array_map($cluster->slotOf(...), $sideKeys), $slots), 'slots with no lock');

foreach (['', '{app}:', '{', '}'] as $prefix) {
    works(new_lock(prefix: $prefix), '{}a}');
}
done();
--EXPECT--
ok
