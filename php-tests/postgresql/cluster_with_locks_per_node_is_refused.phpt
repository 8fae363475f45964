--TEST--
A node of a cluster with several primaries is refused by name, unless the DSN says that all clients use it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$lock = new SLock($server->dsn());
// Debian has none of these extensions, so only the catalog's row stands for each.
$server->query("INSERT INTO pg_extension VALUES (99999, 'none', 10, 11, false, '1', NULL, NULL)");
foreach (['bdr' => 'Postgres Distributed', 'citus' => 'Citus', 'multimaster' => 'Multimaster', 'pgactive' => 'pgactive', 'spock' => 'pgEdge'] as $extension => $product) {
    $server->query("UPDATE pg_extension SET extname = '{$extension}' WHERE oid = 99999");
    throws(BackendException::class, fn() => $lock->lock('a', INF), $product, 'single_node=1');
}
same(true, briefly(new SLock($server->dsn() . '?single_node=1'))->tryLock('a'));
done();
--EXPECT--
ok
