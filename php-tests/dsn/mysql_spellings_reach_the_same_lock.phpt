--TEST--
The MySQL DSNs of Doctrine, Laravel and PDO reach the same lock as ours
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$server = new MariaDb();
$rest = substr($server->dsn(), strlen('mysql'));
same_lock($server->dsn(), [
    "\"mysql{$rest}?serverVersion=10.11.2-MariaDB&charset=utf8mb4\"",
    "mysql2{$rest}?reconnect=true",
    "mariadb{$rest}?unix_socket={$server->socket}",
    "pdo-mysql{$rest}?ssl-mode=PREFERRED",
    "mysql+advisory{$rest}",
    str_replace('mysql:', 'mysql+advisory:', $server->pdoDsn()),
    $server->pdoDsn(),
]);
done();
--EXPECT--
ok
