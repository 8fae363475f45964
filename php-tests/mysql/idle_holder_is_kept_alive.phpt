--TEST--
A holder that is idle past wait_timeout keeps its lock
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

$server = new MariaDb(['--wait-timeout=1', '--interactive-timeout=1']);
$lock = new SLock($server->dsn());
$lock->lock('a');
usleep(2_500_000);
same('0', $server->query("SELECT IS_FREE_LOCK('a')"));
same(true, $lock->release('a'));
done();
--EXPECT--
ok
