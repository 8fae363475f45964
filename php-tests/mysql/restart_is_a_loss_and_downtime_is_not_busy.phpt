--TEST--
A restart loses holds, downtime throws, and lock() rides it out
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
$lock = new_lock();
$lock->lock('a');
$server->stop();
throws(BackendException::class, fn() => (new Peer())->tryLock('b'), (string) $server->port);
$patient = (new Peer())->begin('lock', 'a', 30);
$server->start();
same('a', $patient->result());
throws(LostException::class, fn() => $lock->release('a'));
held('a');
done();
--EXPECT--
ok
