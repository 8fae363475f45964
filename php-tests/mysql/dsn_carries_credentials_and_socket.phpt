--TEST--
Escaped passwords, credential options and a socket work, and a wrong password is told but not shown
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
$password = 'p@ss/w:rd?#% x';
$server->query("CREATE USER app@'%' IDENTIFIED BY '{$password}'");
$escaped = rawurlencode($password);
$address = "127.0.0.1:{$server->port}";
$dsns = [
    "mysql://app:{$escaped}@{$address}",
    " MySQL://app:{$escaped}@{$address}/ ",
    "mysql://{$address}?user=app&password={$escaped}",
    "mysql://app:{$escaped}@localhost?socket={$server->socket}",
];
foreach ($dsns as $dsn) {
    $lock = new SLock($dsn);
    $lock->lock('a');
    same('0', $server->query("SELECT IS_FREE_LOCK('a')"), $dsn);
    $lock->clean();
}
$refusal = throws(BackendException::class, fn() => briefly(new SLock("mysql://app:wrong-secret@{$address}"))->tryLock('a'), 'denied');
lacks('wrong-secret', $refusal->getMessage());
done();
--EXPECT--
ok
