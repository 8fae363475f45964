--TEST--
A server that stalls for longer than the DSN's timeout fails new calls, but its holds stand
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
$lock = new_lock();
$lock->lockAll(['kept', 'released']);
$server->freeze();
throws(BackendException::class, fn() => $lock->tryLock('refused'), 'timed out');
contains('released', error_log_of(fn() => $lock->release('released')));
usleep(1_300_000);
$server->thaw();
until('the late commands have run', fn() => Peer::canTake('released') && Peer::canTake('refused'));
held('kept');
same(true, $lock->release('kept'));
done();
--EXPECT--
ok
