--TEST--
A wait of a second or less gets a lock that others pass between them without a gap, and ends on time otherwise
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
Skip::unlessExtension('pdo_mysql');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
$lock = new SLock($server->dsn());
$code = <<<'PHP'
    $pdo = new PDO($argv[1]);
    for ($round = 0;; $round++) {
        $pdo->query("SELECT GET_LOCK('a', 60)")->fetchAll();
        $round === 0 && say('busy');
        usleep(20_000);
        $pdo->query("SELECT RELEASE_LOCK('a')")->fetchAll();
    }
    PHP;
$others = array_map(fn() => new Child($code, [$server->pdoDsn()]), range(1, 8));
array_map(fn($other) => $other->expect('busy'), $others);
foreach ([1, 1, 0.9, 0.9] as $timeout) {
    same(true, $lock->release($lock->lock('a', $timeout)));
}
array_map(fn($other) => $other->kill(), $others);

$session = $server->session();
$session->send("SELECT GET_LOCK('a', 60);");
$session->expect('1');
foreach ([0.03, 0.3, 1.2] as $timeout) {
    takes($timeout, $timeout + 0.25, fn() => throws(TimeoutException::class, fn() => $lock->lock('a', $timeout)));
}
done();
--EXPECT--
ok
