--TEST--
Laravel: a lock inside a transaction sells the last unit once, and twice with until_commit off
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('postgres');
SLock\Testing\Skip::unlessExtension('pdo_pgsql');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$server = new PostgreSql(access: ['host all all 127.0.0.1/32 trust']);
$app = new App(new RedisServer(), [
    'cache.stores.slock.dsn' => 'shm://' . Scratch::table(),
    'database.default' => 'shop',
    'database.connections.shop' => ['driver' => 'pgsql', 'host' => '127.0.0.1', 'port' => $server->port, 'database' => PostgreSql::DATABASE, 'username' => 'postgres'],
]);
$buy = <<<'PHP'
    DB::transaction(function () {
        Cache::lock('stock', 10)->block(30, function () {
            if (DB::table('stock')->value('units') > DB::table('orders')->count()) {
                DB::table('orders')->insert(['units' => 1]);
            }
        });
        echo "released\n";
        fgets(STDIN);
    });
    PHP;

foreach ([[null, '1'], [false, '2']] as [$untilCommit, $sold]) {
    $app->configure(['cache.stores.slock.until_commit' => $untilCommit]);
    $server->query('DROP TABLE IF EXISTS stock, orders; CREATE TABLE stock AS SELECT 1 AS units; CREATE TABLE orders (units int)');
    $first = $app->spawn($buy);
    $first->expect('released');
    $second = $app->spawn($buy);
    until('the second buyer waits or has bought', static fn(): bool => $second->speaks() || $app->waiters('stock') === 1);
    $first->finish();
    $second->finish();
    same($sold, $server->query('SELECT count(*) FROM orders'), 'orders');
}
done();
--EXPECT--
ok
