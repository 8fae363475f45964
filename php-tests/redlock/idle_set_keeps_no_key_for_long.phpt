--TEST--
Every key on every node has an expiry, and names leave none that lasts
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
    $expiries = array_map(static fn(string $key): int => $node->command('PTTL', $key), $node->command('KEYS', '*'));
    check(!in_array(-1, $expiries, true), 'every key expires');
    between(1, 62_000, max($expiries), 'the longest expiry');
    between(0, 1, count(array_filter($expiries, static fn(int $expiry): bool => $expiry > 15_000)), 'keys that last');
}
done();
--EXPECT--
ok
