--TEST--
A wait of a second or less gets a lock that is never free, and ends on time otherwise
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
// It lets go only for a session in the server's queue, and asks again in the same statement.
$other = new Child(<<<'PHP'
    $pdo = new PDO($argv[1]);
    $pdo->query("SELECT GET_LOCK('a', 60)")->fetchAll();
    while (true) {
        say('busy');
        SLock\Testing\until('it waits', fn() => $pdo->query("SELECT 1 FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'")->fetchAll());
        $pdo->query("SELECT RELEASE_LOCK('a'), GET_LOCK('a', 60)")->fetchAll();
    }
    PHP, [$server->pdoDsn()]);
same(true, $lock->release($lock->lock('connected')));
foreach ([1, 1, 0.9, 0.9] as $timeout) {
    $other->expect('busy');
    same(true, $lock->release($lock->lock('a', $timeout)));
}
$other->kill();

$session = $server->session();
$session->send("SELECT GET_LOCK('a', 60);");
$session->expect('1');
foreach ([0.03, 0.3, 1.2] as $timeout) {
    takes($timeout, $timeout + 0.25, fn() => throws(TimeoutException::class, fn() => $lock->lock('a', $timeout)));
}
done();
--EXPECT--
ok
