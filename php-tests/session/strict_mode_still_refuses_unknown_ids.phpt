--TEST--
Around PHP's own handler, strict mode refuses unknown ids and leaves nothing behind for them
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('shm', Backend::start('shm'));
$adopts = function (array $ini, string $id = SESSION_ID, string $before = ''): bool {
    $code = wrap('new SessionHandler()') . "{$before} session_id('{$id}'); session_start(['use_strict_mode' => 1]); echo (int) (session_id() === '{$id}');";
    $output = (new Child($code, ini: $ini))->finish();
    check(in_array($output, ['0', '1'], true), "there is no warning in: {$output}");

    return $output === '1';
};

$ini = session_ini();
same([false, null], [$adopts($ini), stored($ini)], 'an unknown id');
same(false, $adopts($ini, 'not/an.id'), 'a malformed id');
store($ini, '');
same(true, $adopts($ini), 'an empty session');

$hidden = 'ini_set("open_basedir", "' . dirname(__DIR__, 2) . ':/dev/shm");';
store($ini, 'n|i:1;');
same([true, 'n|i:1;'], [$adopts($ini, before: $hidden), stored($ini)], 'a session outside open_basedir');
same([false, null], [$adopts($ini, 'unknown', $hidden), stored($ini, 'unknown')], 'an unknown id outside open_basedir');

$folder = Scratch::dir();
mkdir("{$folder}/S/e", recursive: true);
touch("{$folder}/S/e/sess_" . SESSION_ID);
same(true, $adopts(session_ini(['session.save_path' => "2;600;{$folder}"])), 'an empty session two levels deep');

if (extension_loaded('redis')) {
    $redis = new RedisServer();
    $ini = session_ini(['session.save_handler' => 'redis', 'session.save_path' => "tcp://{$redis->address()}"]);
    same([false, 0], [$adopts($ini), $redis->command('EXISTS', 'PHPREDIS_SESSION:' . SESSION_ID)], 'an unknown id on Redis');
    $redis->command('SET', 'PHPREDIS_SESSION:' . SESSION_ID, 'n|i:1;');
    same(true, $adopts($ini), 'a session on Redis');
}
done();
--EXPECT--
ok
