--TEST--
statement_timeout, lock_timeout and the idle timeouts end neither a hold nor a wait, also behind PgBouncer
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgbouncer');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$limits = ['statement_timeout', 'lock_timeout', 'idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout'];
$known = $server->query("SELECT name FROM pg_settings WHERE name IN ('" . implode("', '", $limits) . "')");
foreach (explode("\n", $known) as $limit) {
    $server->query("ALTER ROLE slock SET {$limit} = 300");
}
$pooler = new PgBouncer($server, 'transaction', ['idle_transaction_timeout' => 1]);
foreach ([$server->dsn(), $pooler->dsn()] as $dsn) {
    Backend::choose('postgresql', $dsn);
    [$holder, $waiter] = [new Peer(), new Peer()];
    $holder->lock('a');
    $waiter->lock('own');
    // The limits must stay off after an error too.
    throws(TimeoutException::class, fn() => $holder->lock('own', 0.02));
    $waiter->begin('lock', 'a', 20);
    $server->awaitWaiters(1);
    $since = fn() => $server->query('SELECT query_start FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE NOT granted');
    $began = $since();
    same(false, $waiter->speaks(1.6));
    same($began, $since(), 'the statement that waits');
    same(true, $holder->release('a'));
    same(['a', true, true], [$waiter->result(), $waiter->release('a'), $waiter->release('own')]);
}
done();
--EXPECT--
ok
