--TEST--
While phpredis's own lock is still on, workers with and without the handler lose no update
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessFpm();
Skip::unlessExtension('redis');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('shm', Backend::start('shm'));
$redis = new RedisServer();
$locking = ['redis.session.locking_enabled' => 1, 'redis.session.lock_retries' => -1, 'redis.session.lock_wait_time' => 2000];
$fpm = new Fpm(workers: 8, ini: session_ini($locking + ['session.save_handler' => 'redis', 'session.save_path' => "tcp://{$redis->address()}"]));
$add = 'session_start(["use_strict_mode" => $_GET["strict"]]); usleep(3000); $_SESSION["n"]++;';
$scripts = [Scratch::file('old.php', '<?php session_id("' . SESSION_ID . "\"); {$add}"), Scratch::file('new.php', '<?php ' . wrap('new SessionHandler()', 'timeout: 30') . $add)];
foreach ([0, 1] as $strict) {
    $redis->command('SET', 'PHPREDIS_SESSION:' . SESSION_ID, 'n|i:0;');
    foreach (array_map(fn(int $number) => $fpm->request($scripts[$number % 2], ['strict' => $strict]), range(1, 24)) as $request) {
        same('', $request->finish());
    }
    same('n|i:24;', $redis->command('GET', 'PHPREDIS_SESSION:' . SESSION_ID));
}
done();
--EXPECT--
ok
