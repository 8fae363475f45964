--TEST--
Behind a pooler, a release or a wait that fails leaves the process's other locks held at every moment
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
$lock = new SLock((new PgBouncer($server, 'transaction'))->dsn() . '?timeout=10');
$count = fn() => (int) $server->query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND granted");
$lock->lock('kept');
$lock->lockShared(PHP_INT_MIN);
Backend::choose('postgresql', $server->dsn());
[$first, $second, $holder] = [new Peer(['prefix' => '']), new Peer(['prefix' => '']), new Peer(['prefix' => ''])];
$holder->lock('busy');
// The server would hand a lock to its waiter if it were free for an instant.
$first->begin('lock', 'kept', 60);
$second->begin('lock', PHP_INT_MIN, 60);
$server->awaitWaiters(2);
$lock->lockAll(range(1, 600));
same([true, true], [$lock->release(1), $holder->tryLock(1)]);
throws(TimeoutException::class, fn() => $lock->lock('busy', 0.05));
same([603, false, false], [$count(), $first->speaks(), $second->speaks()]);
same([true, 'kept'], [$lock->release('kept'), $first->result()]);
$lock->clean();
same([PHP_INT_MIN, 4], [$second->result(), $count()]);
lacks('WARNING', $server->log());
done();
--EXPECT--
ok
