--TEST--
While PgBouncer's pool is used up, a wait ends on time with a message that names the pool
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgbouncer');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$pooler = new PgBouncer(new PostgreSql(), 'transaction', ['default_pool_size' => 1]);
Backend::choose('postgresql', $pooler->dsn());
$holder = new Peer();
$holder->lock('a');
$lock = new_lock();
foreach ([0.2, 1.0] as $timeout) {
    foreach ([fn() => $lock->lock('b', $timeout), fn() => $lock->lockAll(['b', 'c'], $timeout)] as $wait) {
        takes($timeout - 0.02, $timeout + 0.7, fn() => throws(BackendException::class, $wait, 'pool may be full'));
    }
}
$holder->release('a');
same(true, $lock->release($lock->lock('b')));
free('b');
free('c');
done();
--EXPECT--
ok
