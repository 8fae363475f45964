--TEST--
A timeout that is shorter than the login still gets a free lock, while the server keeps answering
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
$proxy = new Proxy($server, delay: 0.07);
$lock = new SLock(str_replace(":{$server->port}/", ":{$proxy->port}/", $server->dsn()));
same('a', takes(0.27, 5, fn() => $lock->lock('a', 0.01)));
same(true, $lock->release('a'));
done();
--EXPECT--
ok
