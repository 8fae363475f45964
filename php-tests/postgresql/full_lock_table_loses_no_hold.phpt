--TEST--
A full lock table is an error with the mend, which takes nothing and loses no hold
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgbouncer');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql(['max_connections' => 10, 'max_locks_per_transaction' => 10]);
$count = fn() => $server->query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'");
foreach ([$server->dsn(), (new PgBouncer($server, 'transaction'))->dsn()] as $dsn) {
    $lock = new SLock("{$dsn}?timeout=10");
    $lock->lock('kept');
    throws(BackendException::class, fn() => $lock->lockAll(range(1, 20_000), 30), 'raise max_locks_per_transaction');
    same(true, $lock->holds('kept'));
    same('1', $count());
    same(true, $lock->release('kept'));
}
done();
--EXPECT--
ok
