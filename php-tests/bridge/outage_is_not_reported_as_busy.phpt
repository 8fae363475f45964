--TEST--
An outage reaches both frameworks as an exception, not as a busy lock
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;
use Symfony\Component\Lock\Exception\LockAcquiringException;

require __DIR__ . '/support.php';

Backend::choose('redis', ($redis = new RedisServer())->dsn());
$redis->stop();
$thrown = throws(LockAcquiringException::class, symfony()->createLock('job')->acquire(...));
same(BackendException::class, $thrown->getPrevious()::class);
throws(BackendException::class, laravel(['values' => 'array'])->lock('job')->get(...));
done();
--EXPECT--
ok
