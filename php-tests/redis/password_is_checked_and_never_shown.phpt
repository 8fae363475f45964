--TEST--
The right password locks; a wrong or missing one is an error that shows none
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$password = 'p@ss/w:o#r?d %';
$redis = new RedisServer(password: $password);
works(new_lock(dsn: $redis->dsn()));
works(new_lock(dsn: redis_dsn("redis://{$redis->address()}", 'password=' . rawurlencode($password))));
refused(new_lock(dsn: "redis://{$redis->address()}"), $redis->address(), 'password');
foreach (["redis://:hunter2@{$redis->address()}", "redis://{$redis->address()}?password=hunter2"] as $dsn) {
    $lock = new_lock(dsn: $dsn);
    lacks('hunter2', refused($lock, $redis->address(), 'password')->getMessage() . print_r($lock, true));
}
works(new_lock(dsn: $redis->dsn()));

$open = new RedisServer();
lacks('hunter2', refused(new_lock(dsn: "redis://:hunter2@{$open->address()}"))->getMessage());
done();
--EXPECT--
ok
