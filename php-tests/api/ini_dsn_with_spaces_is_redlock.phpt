--TEST--
Several Redis DSNs in slock.dsn are RedLock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\UnsupportedException;

require __DIR__ . '/../support/autoload.php';

$servers = new RedLock(3);
$peer = (new PrivateShm())->peer(ini: ['slock.dsn' => implode('  ', $servers->dsn())]);
$peer->lock('a');
until('all nodes have it', fn() => array_map(fn($node) => $node->command('EXISTS', 'sl:a'), $servers->nodes) === [1, 1, 1]);
throws(UnsupportedException::class, fn() => $peer->lockShared('b'));
done();
--EXPECT--
ok
