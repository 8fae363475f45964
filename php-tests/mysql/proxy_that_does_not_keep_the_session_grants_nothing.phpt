--TEST--
A proxy that lends one session to two clients, or moves a client to another, gives no second holder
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
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
$proxy = new SqlProxy($server);
Backend::choose('mysql', $proxy->dsn());
$isFree = fn(string $name) => $server->query("SELECT IS_FREE_LOCK('{$name}')") === '1';
[$lock, $busy] = [new SLock($proxy->dsn()), new Peer(['prefix' => ''])];
$lock->lock('a');
same(false, $busy->tryLock('a'), 'through a proxy that keeps sessions');

$proxy->lend(0);
throws(BackendException::class, fn() => (new Peer(['prefix' => '']))->lock('a', INF), 'lends one session', 'ProxySQL');
same(true, $lock->holds('a'));

$proxy->lend(1);
throws(LostException::class, fn() => $lock->release('a'), 'moved the connection to another session');
throws(BackendException::class, fn() => $lock->lock('c', INF), 'moves a client');
same(true, $isFree('c'));
done();
--EXPECT--
ok
