--TEST--
A server that stalls for longer than the DSN's timeout fails new calls on time, but its holds stand
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
Backend::choose('postgresql', $server->dsn());
$lock = new_lock();
$lock->lockAll(['kept', 'released']);
$server->freeze();
takes(0.95, 3, fn() => throws(BackendException::class, fn() => $lock->tryLock('refused'), 'timed out'));
contains('released', error_log_of(fn() => $lock->release('released')));
$server->thaw();
until('the late commands have run', fn() => Peer::canTake('released') && Peer::canTake('refused'));
held('kept');
same(true, $lock->release('kept'));
done();
--EXPECT--
ok
