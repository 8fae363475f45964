--TEST--
Behind Pgpool-II, however it balances reads, locks are on the primary and end with their holder
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgpool');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$trust = ['host all all 127.0.0.1/32 trust'];
$primary = new PostgreSql(access: $trust);
$standby = new PostgreSql(access: $trust, primary: $primary);
$count = fn(PostgreSql $server) => (int) $server->query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'");
$eager = ['allow_sql_comments' => 'on', 'read_only_function_list' => '.*', 'statement_level_load_balance' => 'on', 'disable_load_balance_on_write' => 'off'];
$noReset = ['reset_query_list' => 'ABORT'];
foreach ([[[], false], [$eager + $noReset, false], [$eager + $noReset, true]] as [$settings, $primaryLast]) {
    $pooler = new Pgpool($primary, $standby, $settings, $primaryLast);
    same("t\n", Process::run(['psql', '--no-psqlrc', '--no-align', '--tuples-only', $pooler->dsn(), "--command=SELECT setting = 'on' FROM (SELECT current_setting('in_hot_standby') setting) s"]), 'a read goes to the standby');
    Backend::choose('postgresql', $pooler->dsn());
    [$lock, $other] = [new_lock(), new Peer()];
    $lock->lockAll(['a', 'b']);
    same([2, 0], [$count($primary), $count($standby)]);
    same([true, getmypid()], [$lock->holds('a'), $other->inspect('a')['holders'][0]['pid']]);
    check($lock->fence('a') > 0, 'a fence');
    throws(TimeoutException::class, fn() => $other->lock('a', 0.05));
    $other->lock('own');
    $other->begin('lock', 'a', 20);
    $primary->awaitWaiters(1);
    same([true, 'a', true], [$lock->release('a'), $other->result(), $lock->release('b')]);
    same(false, briefly(new_lock(dsn: $primary->dsn()))->tryLock('a'));
    $other->kill();
    until("the killed holder's lock is free", fn() => $count($primary) === 0);
}
done();
--EXPECT--
ok
