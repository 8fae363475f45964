--TEST--
doctor locks on MySQL and PostgreSQL, reads their limits on connections, and warns of a pooler
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('mariadbd', 'postgres', 'pgbouncer');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$postgres = new PostgreSql(['max_connections' => 33, 'superuser_reserved_connections' => 3]);
foreach ([$postgres, new MariaDb(['--max-connections=30'])] as $server) {
    $report = doctor(0, ["--dsn={$server->dsn()}"]);
    contains('hand-over worked', found($report, 'ok', 'locking'));
    contains('allows 30 connections', found($report, 'ok', 'connections'));
}
$pooler = new PgBouncer($postgres, 'transaction');
contains('is a pooler', found(doctor(0, ["--dsn={$pooler->dsn()}"]), 'warning', 'pooler'));
done();
--EXPECT--
ok
