--TEST--
A server that stops answering gives BackendException on time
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
Backend::choose('mysql', $server->dsn() . '?timeout=0.3');
$lock = new_lock();
$lock->release($lock->lock('a'));
$server->freeze();
takes(0.25, 1.5, fn() => throws(BackendException::class, fn() => $lock->tryLock('a')));
takes(0.25, 2, fn() => throws(BackendException::class, fn() => $lock->lock('a', 0.5)));
$server->thaw();
same('a', (new Peer())->lock('a'));
done();
--EXPECT--
ok
