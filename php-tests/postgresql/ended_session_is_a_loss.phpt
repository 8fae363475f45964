--TEST--
A terminated session or a restart loses its holds and says so, a cancelled wait goes on, and downtime is not busy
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
Backend::choose('postgresql', $server->dsn());
$lock = new_lock();
foreach ([$server->disconnect(...), $server->restart(...)] as $fault) {
    $lock->lock('a');
    $lock->lockShared('b');
    $fault();
    until('the server frees them', fn() => $server->query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") === '0');
    same('fresh', $lock->lock('fresh'));
    same(false, $lock->holds('b'));
    throws(LostException::class, fn() => $lock->release('a'), 'the connection to postgresql://');
    throws(LostException::class, fn() => $lock->release('b'));
    same(true, $lock->release('fresh'));
}

$lock->lock('a');
$waiter = new Peer();
$waiter->lock('own');
$waiter->begin('lock', 'a', 20);
$server->awaitWaiters(1);
same('t', $server->query('SELECT pg_cancel_backend(pid) FROM pg_locks WHERE NOT granted'));
same(false, $waiter->speaks(0.2));
$lock->release('a');
same(['a', true], [$waiter->result(), $waiter->release('own')]);

$server->stop();
lacks(PostgreSql::PASSWORD, throws(BackendException::class, fn() => $lock->tryLock('b'), "can't answer")->getMessage());
$waiter->begin('lock', 'b', 20);
$server->start();
same('b', $waiter->result());
done();
--EXPECT--
ok
