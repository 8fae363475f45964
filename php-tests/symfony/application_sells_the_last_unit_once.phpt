--TEST--
A Symfony application: the last unit is sold once by a lock inside a transaction, unless until_commit is off, and by transaction()
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('postgres');
SLock\Testing\Skip::unlessExtension('pdo_pgsql');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('shm', Backend::start('shm'));
$server = new PostgreSql(access: ['host all all 127.0.0.1/32 trust']);
putenv('APP_DATABASE=' . json_encode(['driver' => 'pdo_pgsql', 'host' => '127.0.0.1', 'port' => $server->port, 'dbname' => PostgreSql::DATABASE, 'user' => 'postgres']));
$buy = <<<'PHP'
    $services->get('db')->transactional(function ($db) use ($locks) {
        $lock = $locks->createLock('stock');
        $lock->acquire(true);
        if ($db->fetchOne('SELECT units FROM stock') > $db->fetchOne('SELECT count(*) FROM orders')) {
            $db->insert('orders', ['units' => 1]);
        }
        $lock->release();
        say('released');
        hear();
    });
    PHP;

$restock = static fn(): string => $server->query('DROP TABLE IF EXISTS stock, orders; CREATE TABLE stock AS SELECT 1 AS units; CREATE TABLE orders (units int)');

foreach (['' => '1', 'until_commit: false' => '2'] as $setting => $sold) {
    configure_bundle($setting);
    $restock();
    $first = in_application($buy);
    $first->expect('released');
    $second = in_application($buy);
    until('the second buyer waits or has bought', static fn(): bool => $second->speaks() || waiters() === 1);
    $first->finish();
    $second->finish();
    same($sold, $server->query('SELECT count(*) FROM orders'), 'orders');
}

// The lock fails after the first buyer has read.
$buy = <<<'PHP'
    $services->get('db')->setTransactionIsolation(Doctrine\DBAL\TransactionIsolationLevel::REPEATABLE_READ);
    $sell = function ($db) {
        $left = $db->fetchOne('SELECT units FROM stock') - $db->fetchOne('SELECT count(*) FROM orders');
        say("{$left} left");
        hear();
        $left > 0 && $db->insert('orders', ['units' => 1]);
    };
    $services->get('transactions')->transaction('stock', $services->get('db'), $sell, timeout: 30);
    PHP;
$restock();
$first = in_application($buy);
$first->expect('1 left');
check(new_lock()->forceRelease('stock'), 'the lock was held');
$second = in_application($buy);
$server->awaitWaiters(1);
$first->finish();
$second->expect('0 left');
$second->finish();
same('1', $server->query('SELECT count(*) FROM orders'), 'orders');
done();
--EXPECT--
ok
