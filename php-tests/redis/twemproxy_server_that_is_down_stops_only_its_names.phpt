--TEST--
Behind twemproxy, names on a server that is down are an error, and the others can be locked
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$proxy = new Twemproxy(2);
Backend::choose('redis', $proxy->dsn(grace: 0.3));
$lock = new_lock();
foreach ([$proxy->shards, array_reverse($proxy->shards)] as [$down, $up]) {
    [$unreachable, $reachable] = [name_on($proxy, $down), name_on($proxy, $up)];
    works($lock, $unreachable);
    $down->stop();
    works($lock, $reachable);
    throws(BackendException::class, static fn(): bool => $lock->tryLock($unreachable), 'is a proxy', 'Connection refused');
    throws(BackendException::class, $lock->locks(...), 'is a proxy');
    $down->start();
}
done();
--EXPECT--
ok
