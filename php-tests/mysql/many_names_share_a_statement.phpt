--TEST--
lockAll and clean send many names in one statement, and one lock and release are one each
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
$lock->release($lock->lock('first'));
$session = $server->session();
$selects = function () use ($session) {
    $session->send("SHOW GLOBAL STATUS LIKE 'Com_select';");

    return (int) explode("\t", $session->read())[1];
};
$names = array_map(fn($number) => "name{$number}", range(1, 100));
foreach ([fn() => $lock->lock('one'), fn() => $lock->release('one'), fn() => $lock->lockAll($names), $lock->clean(...)] as $at => $call) {
    $before = $selects();
    $call();
    same(1, $selects() - $before, "statements of call {$at}");
}
done();
--EXPECT--
ok
