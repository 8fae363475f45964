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
$server->query("SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1");
// Pings don't count, since they come whenever a holder has been idle for a second.
$selects = fn() => (int) $server->query("SELECT COUNT(*) FROM mysql.general_log WHERE user_host LIKE 'slock%' AND argument NOT LIKE 'SELECT @@read_only%'");
$names = array_map(fn($number) => "name{$number}", range(1, 100));
foreach ([fn() => $lock->lock('one'), fn() => $lock->release('one'), fn() => $lock->lockAll($names), $lock->clean(...)] as $at => $call) {
    $before = $selects();
    $call();
    same(1, $selects() - $before, "statements of call {$at}");
}
done();
--EXPECT--
ok
