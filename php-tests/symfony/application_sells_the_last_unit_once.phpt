--TEST--
A Symfony application: a lock inside a Doctrine transaction sells the last unit once, and twice with until_commit off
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

foreach (['' => '1', 'until_commit: false' => '2'] as $setting => $sold) {
    configure_bundle($setting);
    $server->query('DROP TABLE IF EXISTS stock, orders; CREATE TABLE stock AS SELECT 1 AS units; CREATE TABLE orders (units int)');
    $first = in_application($buy);
    $first->expect('released');
    $second = in_application($buy);
    until('the second buyer waits or has bought', static fn(): bool => $second->speaks() || (new_lock()->inspect('stock')['waiters'] ?? []) !== []);
    $first->finish();
    $second->finish();
    same($sold, $server->query('SELECT count(*) FROM orders'), 'orders');
}
done();
--EXPECT--
ok
