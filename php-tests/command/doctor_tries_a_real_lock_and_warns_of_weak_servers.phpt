--TEST--
doctor fails if locking does, and warns with the mend of eviction, no persistence, an ACL's gaps and too few connections
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('redis-server');
SLock\Testing\Skip::unlessFpmTitles();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

contains('memcached', found(doctor(1, ['--dsn=memcached://host.invalid']), 'failure', 'settings'));
contains('Taking a lock failed', found(doctor(1, ['--dsn=shm://' . Scratch::dir() . '/missing/table']), 'failure', 'locking'));
contains('hand-over worked', found(doctor(0, ['--dsn=flock://' . Scratch::dir()]), 'ok', 'locking'));
contains('hand-over worked', found(doctor(0, ini: ['slock.max_waiters' => 0, 'slock.max_hold' => 0.001]), 'ok', 'locking'));

$redis = new RedisServer(['maxmemory 64mb', 'maxmemory-policy allkeys-lru', 'maxclients 20']);
$pool = new Fpm(40, ['slock.dsn' => $redis->dsn(), 'slock.prefix' => Backend::prefix()], ['pm' => 'ondemand']);
$report = health($pool);
$pool->stop();
contains('noeviction', found($report, 'warning', 'eviction'));
contains('appendonly yes', found($report, 'warning', 'persistence'));
contains('grace=0', found($report, 'warning', 'grace'));
contains('may need 40', found($report, 'warning', 'connections'));
same('', found($report, 'warning', 'acl'));

$redis->command('CONFIG', 'SET', 'maxmemory-policy', 'volatile-lru');
$redis->command('CONFIG', 'SET', 'appendonly', 'yes');
$report = doctor(0, ["--dsn={$redis->dsn()}"]);
same('', found($report, 'warning', 'eviction') . found($report, 'warning', 'persistence') . found($report, 'warning', 'connections'));

$redis->command('ACL', 'SETUSER', 'app', 'on', '>sesame', '~' . Backend::prefix() . '*', 'resetchannels', '+@all', '-@dangerous');
$report = doctor(0, ["--dsn={$redis->dsn('user=app&password=sesame')}"]);
foreach (['+info', '&__slock__*', '~__slock__*'] as $mend) {
    contains($mend, found($report, 'warning', 'acl'));
}
lacks('sesame', json_encode($report));
done();
--EXPECT--
ok
