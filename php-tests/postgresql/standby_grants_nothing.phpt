--TEST--
A standby grants nothing until it is promoted, also when PgBouncer switches to it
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

$primary = new PostgreSql();
$standby = new PostgreSql(primary: $primary);
$pooler = new PgBouncer($primary, 'transaction');
[$direct, $pooled] = [new SLock($standby->dsn()), new SLock($pooler->dsn())];
same(true, $pooled->release($pooled->lock('a')));
$pooler->switchTo($standby);
foreach ([$direct, $pooled] as $lock) {
    throws(BackendException::class, fn() => $lock->tryLock('a'), 'must name the primary');
    throws(BackendException::class, fn() => $lock->lockShared('a', 0.1), 'must name the primary');
}
$primary->stop();
same('t', $standby->query('SELECT pg_promote()'));
same([true, false], [$direct->tryLock('a'), $pooled->tryLock('a')]);
done();
--EXPECT--
ok
