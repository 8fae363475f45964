--TEST--
A lock that plain code took through PgBouncer is busy, though SLock is lent the very session that has it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgbouncer');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$pooler = new PgBouncer($server, 'transaction', ['default_pool_size' => 1]);
$plain = fn(string $sql) => Process::run(['psql', '--no-psqlrc', '--no-align', '--tuples-only', $pooler->dsn(), "--command={$sql}"]);
$lock = new SLock($pooler->dsn());
same("t\n", $plain('SELECT pg_try_advisory_lock(42)'));
same(false, $lock->tryLock(42));
throws(TimeoutException::class, fn() => $lock->lockAll([41, 42, 43], 0.1));
$lock->lockAll(['own', 7]);
throws(TimeoutException::class, fn() => $lock->lock(42, 0.1));
$lock->clean();
same("t\n", $plain('SELECT pg_advisory_unlock(42)'));
same(true, $lock->tryLock(42));
$lock->clean();

[$high, $low] = str_split(hash('sha256', 'order:7'), 8);
$key = "x'{$high}'::int, x'{$low}'::int";
same("t\n", $plain("SELECT pg_try_advisory_lock({$key})"));
same(false, $lock->tryLock('order:7'));
$lock->lock('own');
throws(TimeoutException::class, fn() => $lock->lock('order:7', 0.1));
$lock->clean();
same("t\n", $plain("SELECT pg_advisory_unlock({$key})"));
same(true, $lock->tryLock('order:7'));
done();
--EXPECT--
ok
