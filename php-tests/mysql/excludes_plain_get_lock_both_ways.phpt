--TEST--
A short, safe name is the one that plain GET_LOCK users take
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
$session = $server->session();
foreach (['nightly:report', str_repeat('x', 64)] as $name) {
    $session->send("SELECT GET_LOCK('{$name}', 0);");
    $session->expect('1');
    same(false, $lock->tryLock($name));
    $session->send("SELECT RELEASE_LOCK('{$name}');");
    $session->expect('1');

    $lock->lock($name);
    same('0', $server->query("SELECT GET_LOCK('{$name}', 0)"));
    $lock->release($name);
    same('1', $server->query("SELECT IS_FREE_LOCK('{$name}')"));
}
done();
--EXPECT--
ok
