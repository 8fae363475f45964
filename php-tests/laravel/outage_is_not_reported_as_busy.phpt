--TEST--
Laravel: an outage is an exception, not a busy lock
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('redis', ($redis = new RedisServer())->dsn());
$redis->stop();
throws(\SLock\BackendException::class, laravel()->lock('job')->get(...));
throws(\SLock\BackendException::class, laravel()->restoreLock('job', 'owner')->release(...));
done();
--EXPECT--
ok
