--TEST--
SLOCK_DSN is the default of slock.dsn for the command, its job and FPM's workers, also under clear_env
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

[$first, $second] = ['flock://' . Scratch::dir(), 'flock://' . Scratch::dir()];
$php = [...without_dsn_setting(), ...Php::command(lean: true)];
$under = fn(string $dsn, array $command) => (new Process($command, ['SLOCK_DSN' => $dsn]))->finish();
$try = '$lock = new SLock(); echo $lock->tryLock("job") ? "free" : "busy";';
$job = [...without_dsn_setting(), ...Php::command(lean: true), '-r', $try];
same('busy', $under($first, [...$php, __DIR__ . '/../../bin/slock', 'run', 'job', '--', ...$job]));
same('shm://', $under(' ', [...$php, '-r', 'echo ini_get("slock.dsn");']));
$refusal = $under('redis://:sesame@host.invalid?colour=red', [...$php, '-r', 'new SLock();']);
contains('ValueError: The setting slock.dsn (from SLOCK_DSN) is invalid', $refusal);
lacks('sesame', $refusal);

$list = $under($first, slock_command('list'));
contains('SLOCK_DSN is ignored', $list);
contains('Reading ' . ini_get('slock.dsn'), $list);

// It shows the setting, and the folder that has the lock's file.
$page = '$lock = new SLock(); $name = $lock->lock(uniqid()); echo ini_get("slock.dsn"), " ", implode(array_filter($_GET, fn($dsn) => is_file(substr($dsn, 8) . "/{$name}")));';
$cases = [
    [$first, []],
    [$second, ['env[SLOCK_DSN]' => "\"{$second}\""]],
    [$first, ['env[SLOCK_DSN]' => "\"{$second}\"", 'php_value[slock.dsn]' => "\"{$first}\""]],
];
foreach ($cases as [$dsn, $directives]) {
    $pool = new Fpm(1, pool: ['clear_env' => 'yes', ...$directives], wrapper: ['env', "SLOCK_DSN={$first}", ...without_dsn_setting()]);
    // A .user.ini wins, and only for its own request.
    $own = Scratch::file('own.php', '<?php echo ini_get("slock.dsn");');
    file_put_contents(dirname($own) . '/.user.ini', 'slock.dsn = "memory://"');
    same('memory://', $pool->request($own)->finish());
    same("{$dsn} {$dsn}", $pool->run($page, [$first, $second])->finish());
    $pool->stop();
}

$pool = new Fpm(1, pool: ['env[SLOCK_DSN]' => "\"{$second}\""], wrapper: without_dsn_setting());
same("{$second} {$second}", $pool->run($page, [$first, $second])->finish(), "a worker's first request");
done();
--EXPECT--
ok
