--TEST--
ini_set() refuses a bad value and keeps the old one
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$bad = [
    'slock.dsn' => ['nonsense://', 'shm://?colour=red'],
    'slock.timeout' => ['-1', 'soon', 'NAN', '5 moments'],
    'slock.ttl' => ['0', 'INF', 'long'],
    'slock.prefix' => [str_repeat('p', 4097)],
    'slock.shm_size' => ['1K', '2G', 'big', '-1'],
    'slock.log_level' => ['loud'],
    'slock.long_hold' => ['-1', 'long'],
];
foreach ($bad as $setting => $values) {
    $before = ini_get($setting);
    foreach ($values as $value) {
        same(false, quietly(fn() => ini_set($setting, $value)), "{$setting} = {$value}");
        same($before, ini_get($setting));
    }
}
foreach (['slock.timeout' => 'INF', 'slock.ttl' => '0.001', 'slock.prefix' => '', 'slock.shm_size' => '1G', 'slock.log_level' => 'debug'] as $setting => $value) {
    ini_set($setting, $value);
    same($value, ini_get($setting));
}
done();
--EXPECT--
ok
