--TEST--
On PostgreSQL, directly and through PgBouncer, transaction() loses no update at any isolation level
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessProgram('postgres', 'pgbouncer');
Skip::unlessExtension('pdo_pgsql');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';
require __DIR__ . '/Database.php';

$server = new PostgreSql();
$server->query('GRANT ALL ON SCHEMA public TO ' . PostgreSql::USER);
$admin = new \PDO($server->pdoDsn());
$locks = fn($condition) => $admin->query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND {$condition}")->fetchColumn();
$waits = fn() => $locks('NOT granted') > 0;
$levels = ['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'];
$database = new Database($server->pdoDsn(), $waits, array_map(fn($level) => "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL {$level}", $levels));
$database->keepsEveryPromise();
[$lock, $db, $before] = [new_lock(), $database->db, $database->count()];

// The back end's lock on the name is not the transaction's.
same('in', new_lock(dsn: $server->dsn())->transaction('a', $db, fn() => 'in', 0));

// The callback runs under the connection's own settings.
$db->exec("SET lock_timeout = '7s'; SET statement_timeout = '8s'; SET default_transaction_isolation = 'serializable'");
$settings = "SELECT current_setting('lock_timeout'), current_setting('statement_timeout'), current_setting('transaction_isolation')";
same(['7s', '8s', 'serializable'], $lock->transaction('a', $db, fn() => $db->query($settings)->fetch(\PDO::FETCH_NUM)));

// It never returns without having committed under the lock.
foreach (['SELECT 1 / 0', 'ROLLBACK; BEGIN; UPDATE counter SET n = -1'] as $mistake) {
    throws(\ValueError::class, fn() => $lock->transaction('a', $db, function () use ($db, $mistake) {
        try {
            $db->exec("UPDATE counter SET n = -1; {$mistake}");
        } catch (\PDOException) {
            return;
        }
    }), 'committed nothing');
    same($before, $database->count());
}

// An error at the commit is the driver's usual exception.
$db->exec('CREATE TABLE once (id INT UNIQUE DEFERRABLE INITIALLY DEFERRED)');
$failure = throws(\PDOException::class, fn() => $lock->transaction('a', $db, fn() => $db->exec('INSERT INTO once VALUES (1), (1)')), 'duplicate key');
same(['23505', '23505', false], [$failure->getCode(), $failure->errorInfo[0], $db->inTransaction()]);

// A broken connection is not mistaken for one that is in a transaction.
$broken = $database->connect();
throws(\PDOException::class, fn() => $lock->transaction('a', $broken, fn() => $broken->exec('SELECT pg_terminate_backend(pg_backend_pid())')));
throws(\PDOException::class, fn() => $lock->transaction('a', $broken, fn() => null));

// A signal handler can end an endless wait at the database.
$holder = $database->adder();
$holder->read();
$waiter = $database->adder(setUp: '$lock = new_lock(timeout: INF); pcntl_async_signals(true); pcntl_signal(SIGTERM, fn() => exit("ended\n"));');
$database->awaitWaiter($waiter);
$waiter->signal(SIGTERM);
same("ended\n", takes(0, 1.5, $waiter->finish(...)));
$holder->kill();

// However many wait, three transactions are open, and lock() gets its turn between them.
$adders = [$database->adder()];
$adders[0]->expect((string) $before);
array_push($adders, $database->adder(), $database->adder());
$server->awaitWaiters(2);
$locker = (new Peer(['timeout' => 30]))->queue('lock', 'a');
$late = $database->adder();
Backend::awaitWaiter('a', $late->pid);
same(3, $locks('true'));
array_map(fn($adder) => $adder->send(), [...$adders, $late]);
same(['a', $before + 3], [$locker->result(), $database->count()]);
$locker->release('a');
same(($before + 3) . "\ncommitted\n", $late->finish());

$admin->exec("ALTER ROLE CURRENT_USER SET default_transaction_isolation = 'repeatable read'");
$pooler = new PgBouncer($server, 'transaction', ['server_round_robin' => 1]);
(new Database(str_replace("port={$server->port}", "port={$pooler->port}", $server->pdoDsn()), $waits, ['']))->keepsEveryPromise();
same(0, $locks('true'), "locks left in the pooler's sessions");
done();
--EXPECT--
ok
