--TEST--
Symfony: an outage is an exception, not a busy lock or a full semaphore
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;
use Symfony\Component\Lock\Exception\LockAcquiringException;
use Symfony\Component\Semaphore\Exception\RuntimeException;

require __DIR__ . '/support.php';

Backend::choose('redis', ($redis = new RedisServer())->dsn());
$redis->stop();
same(BackendException::class, throws(LockAcquiringException::class, symfony()->createLock('job')->acquire(...))->getPrevious()::class);
same(BackendException::class, throws(RuntimeException::class, semaphores()->createSemaphore('job', 2)->acquire(...))->getPrevious()::class);
done();
--EXPECT--
ok
