--TEST--
The server notices a client that dies while it waits, also behind PgBouncer
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgbouncer');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
foreach ([$server->dsn(), (new PgBouncer($server, 'transaction'))->dsn(), (new PgBouncer($server, 'session'))->dsn()] as $dsn) {
    Backend::choose('postgresql', $dsn);
    $lock = new_lock();
    $lock->lock('awaited');
    [$waiter, $idle] = [new Peer(), new Peer()];
    $waiter->lock('other');
    $idle->lock('idle');
    $waiter->begin('lock', 'awaited', INF);
    $server->awaitWaiters(1);
    $waiter->kill();
    $idle->kill();
    $lock->lockAll(['other', 'idle'], 3);
    same([], $lock->inspect('awaited')['waiters']);
    $lock->clean();
    same('0', $server->query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'"));
}
done();
--EXPECT--
ok
