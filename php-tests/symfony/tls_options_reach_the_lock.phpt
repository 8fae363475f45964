--TEST--
Symfony: a DSN with TLS options meets the locks that Symfony's own store takes with it
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessExtension('redis');
--FILE--
<?php

namespace SLock\Testing;

use SLock\Bridge\Symfony\SLockStore;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\StoreFactory;

require __DIR__ . '/support.php';

foreach ((new TlsCases())->accepted as $case => [$server, $options]) {
    $dsn = "rediss://127.0.0.1:{$server->tlsPort}?" . http_build_query(['ssl' => $options], encoding_type: PHP_QUERY_RFC3986);
    $ours = (new LockFactory(new SLockStore("{$dsn}&grace=0", '')))->createLock($case);
    $theirs = (new LockFactory(StoreFactory::createStore($dsn)))->createLock($case);
    same([true, false], [$ours->acquire(), $theirs->acquire()], $case);
}
done();
--EXPECT--
ok
