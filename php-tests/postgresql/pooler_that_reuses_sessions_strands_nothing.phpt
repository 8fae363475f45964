--TEST--
Behind a pooler that only rolls back a dead client's session, as pgcat and Odyssey may, its locks are free
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$pooler = new SqlProxy($server);
Backend::choose('postgresql', $pooler->dsn());
$locks = fn() => $server->query("SELECT string_agg(objid || ' ' || mode, ', ' ORDER BY objid) FROM pg_locks WHERE locktype = 'advisory'");
$holder = new Peer(['prefix' => '']);
$holder->lockAll([1, 2]);
$holder->lockShared(3);
same(true, $holder->release(1));
same('2 ExclusiveLock, 3 ShareLock', $locks());
$session = $server->query("SELECT DISTINCT pid FROM pg_locks WHERE locktype = 'advisory'");
$holder->kill();
until('the session is back in the pool', fn() => $server->query("SELECT state FROM pg_stat_activity WHERE pid = {$session}") === 'idle');
same('', $locks());

// Nor does a pooler that changes sessions in the middle of a transaction get a lock onto the wrong one.
$moved = new Peer(['prefix' => '']);
$moved->lock(4);
$pooler->lend(0);
throws(LostException::class, fn() => $moved->release(4), 'moved the connection to another session');
until('its transaction is rolled back', fn() => $locks() === '');
$pooler->rewrite('/BEGIN ISOLATION.*(SELECT pg_backend_pid\(\), pg_is_in_recovery\(\));.*\x00/s', "\$1\0");
throws(BackendException::class, fn() => $moved->lock(5, INF), 'moves a client between sessions');
same('', $locks());
done();
--EXPECT--
ok
