--TEST--
A connection dropped while nothing is held is replaced without an error
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
$lock = new SLock($server->dsn());
$lock->lock('a');
$connection = $server->query("SELECT IS_USED_LOCK('a')");
$lock->release('a');
$server->query("KILL {$connection}");
same(true, $lock->tryLock('a'));
done();
--EXPECT--
ok
