--TEST--
Behind PgBouncer a hold keeps its session to itself, and statement mode is refused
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
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$pooler = new PgBouncer($server, 'transaction', ['default_pool_size' => 2]);
Backend::choose('postgresql', $pooler->dsn());
$lock = new_lock();
$lock->lock('a');
held('a');
same(false, briefly(new_lock(dsn: $server->dsn()))->tryLock('a'));
same('idle in transaction|', $server->query("SELECT state, backend_xmin FROM pg_stat_activity JOIN pg_locks USING (pid) WHERE locktype = 'advisory'"), 'no snapshot holds up VACUUM');

// More wait than the pool has sessions, and the application still gets one.
$waiters = array_map(fn() => (new Peer())->begin('lock', 'a', 20), range(1, 4));
$application = ['psql', '--no-psqlrc', '--no-align', '--tuples-only', $pooler->dsn()];
same("0\n", Process::run([...$application, '--command=SHOW idle_session_timeout'], 10), 'a setting of ours');
same([true, getmypid()], [$lock->holds('a'), $lock->inspect('a')['holders'][0]['pid']]);
same(true, $lock->release('a'));
while ($waiters !== []) {
    $next = Peer::first($waiters);
    same('a', $waiters[$next]->result());
    held('a');
    same(true, $waiters[$next]->release('a'));
    unset($waiters[$next]);
}
same('0', $server->query("SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'"));

$lock->lock('a');
$pooler->restart();
throws(LostException::class, fn() => $lock->release('a'));
same('a', $lock->lock('a'));

$statements = new SLock((new PgBouncer($server, 'statement'))->dsn());
takes(0, 10, fn() => throws(BackendException::class, fn() => $statements->lock(7, 20), 'statement pooling', 'pool_mode'));
same(true, briefly(new SLock($server->dsn()))->tryLock(7));
$wrong = new SLock(str_replace(PostgreSql::PASSWORD, 'wrong', $pooler->dsn()));
throws(BackendException::class, fn() => $wrong->tryLock(7), "Check the DSN's");
done();
--EXPECT--
ok
