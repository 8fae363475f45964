--TEST--
The PostgreSQL DSNs of Symfony, Doctrine, PDO and libpq reach the same lock as ours
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$server = new PostgreSql();
$rest = substr($server->dsn(), strlen('postgresql'));
$login = PostgreSql::USER . ':' . PostgreSql::PASSWORD;
same_lock($server->dsn(), [
    "postgres{$rest}?serverVersion=16&charset=utf8",
    "postgres{$rest}?supa=base-pooler.x&pgbouncer=true",
    "pgsql+advisory{$rest}?connect_timeout=10&application_name=web",
    "postgresql://{$login}@?host={$server->dir}&port={$server->port}",
    "postgresql://{$login}@" . rawurlencode($server->dir) . ":{$server->port}/" . PostgreSql::DATABASE,
    $server->pdoDsn(),
    strtr($server->pdoDsn(), ';', ' '),
]);
done();
--EXPECT--
ok
