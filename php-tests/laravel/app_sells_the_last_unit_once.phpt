--TEST--
Laravel: the last unit is sold once by a lock inside a transaction, unless until_commit is off, and by Cache::transaction()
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
$app = new App(new RedisServer(), [
    'cache.stores.slock.dsn' => Backend::dsn(),
    'cache.stores.slock.prefix' => Backend::prefix(),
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

$restock = static fn(): string => $server->query('DROP TABLE IF EXISTS stock, orders; CREATE TABLE stock AS SELECT 1 AS units; CREATE TABLE orders (units int)');

foreach ([[null, '1'], [false, '2']] as [$untilCommit, $sold]) {
    $app->configure(['cache.stores.slock.until_commit' => $untilCommit]);
    $restock();
    $first = $app->spawn($buy);
    $first->expect('released');
    $second = $app->spawn($buy);
    until('the second buyer waits or has bought', static fn(): bool => $second->speaks() || waiters() === 1);
    $first->finish();
    $second->finish();
    same($sold, $server->query('SELECT count(*) FROM orders'), 'orders');
}

// The lock fails after the first buyer has read, and a listener would take the second one's snapshot too early.
$buy = <<<'PHP'
    DB::statement("SET default_transaction_isolation = 'repeatable read'");
    app('events')->listen(Illuminate\Database\Events\TransactionBeginning::class, fn() => DB::table('orders')->count());
    Cache::transaction('stock', function ($db) {
        $left = $db->table('stock')->value('units') - $db->table('orders')->count();
        echo "{$left} left\n";
        fgets(STDIN);
        $left > 0 && $db->table('orders')->insert(['units' => 1]);
    }, timeout: 30);
    PHP;
$restock();
$first = $app->spawn($buy);
$first->expect('1 left');
check(new_lock()->forceRelease('stock'), 'the lock was held');
$second = $app->spawn($buy);
$server->awaitWaiters(1);
$first->finish();
$second->expect('0 left');
$second->finish();
same('1', $server->query('SELECT count(*) FROM orders'), 'orders');
done();
--EXPECT--
ok
