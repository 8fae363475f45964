--TEST--
A session id reaches no listing, metric, log, stack trace, dump or Redis key
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer(password: 'Secretword');
foreach (['shm' => (string) ini_get('slock.dsn'), 'redis' => $redis->dsn()] as $name => $dsn) {
    Backend::choose($name, $dsn);
    $log = Scratch::file('events.log');
    $ini = session_ini(['slock.log' => $log, 'slock.log_level' => 'debug', 'zend.exception_ignore_args' => 0, 'zend.exception_string_param_max_len' => 100]);
    $holder = new Child(wrap() . 'session_start(); say("started"); hear(); var_dump($handler); $_SESSION["card"] = "Secret";', ini: $ini);
    $holder->expect('started');
    $texts = [
        lock_of() => Process::run([...Php::command(), dirname(__DIR__, 2) . '/bin/slock', 'list', "--dsn={$dsn}", '--prefix=' . Backend::prefix()]),
        'lock timeout.' => (new Child(wrap(arguments: 'timeout: 0') . 'session_start();', ini: $ini))->finish(),
        'TimeoutException' => (new Child(wrap(arguments: 'timeout: 0') . 'session_start(["use_strict_mode" => 1]);', ini: $ini))->finish(),
    ];
    if ($name === 'redis') {
        $texts[Backend::prefix() . lock_of()] = implode(' ', $redis->command('KEYS', '*'));
    }
    new_lock()->forceRelease(lock_of());
    $texts['was not written'] = $holder->finish();
    $failing = 'new SLock\Testing\PlainHandler(fn($method) => $method === "read" && throw new Exception("store is down"))';
    $texts['store is down'] = (new Child(wrap($failing) . 'session_start();', ini: $ini))->finish();
    $texts['"timeout"'] = file_get_contents($log);
    $texts['name="session/*"'] = \SLock::metrics();
    foreach ($texts as $expected => $text) {
        contains($expected, $text);
        lacks('Secret', $text);
    }
}
same('0', (new Child(wrap() . 'session_start(); echo ini_get("zend.exception_ignore_args");', ini: $ini))->finish(), 'the setting afterwards');
done();
--EXPECT--
ok
