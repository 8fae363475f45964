--TEST--
On every node, all keys but the epoch's expire within seconds
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock();
$lock = new_lock(ttl: 1);
foreach (range('a', 'z') as $name) {
    works($lock, $name);
}
hands_over($lock, new Peer(['ttl' => 1]));
foreach ($nodes as $node) {
    $expiries = array_map(static fn(string $key): int => $node->command('PTTL', $key), keys_of_locks($node));
    check(!in_array(-1, $expiries, true), 'every key expires');
    between(1, 15_000, max($expiries), 'the longest expiry');
}
done();
--EXPECT--
ok
