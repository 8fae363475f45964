--TEST--
Eight parallel FPM requests on one session lose no update, whatever handler is wrapped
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

$redis = new RedisServer();
$fpm = new Fpm(workers: 8, ini: session_ini());
$phpredis = "ini_set('session.save_handler', 'redis'); session_save_path('tcp://{$redis->address()}');";
$stores = [['', 'new SLock\Testing\PlainHandler()'], ['', 'new SLock\Testing\StrictHandler()'], ['', 'new SessionHandler()'], [$phpredis, 'new SessionHandler()']];

/** Sends 24 requests that each add one, and returns the total. */
$count = function (string $setup, int $strict, string $pause = 'usleep(3000);') use ($fpm): int {
    same('', $fpm->run($setup . 'session_start(); $_SESSION["n"] = 0; session_write_close();')->finish());
    $add = Scratch::file('add.php', "<?php {$setup} session_start(['use_strict_mode' => {$strict}]); {$pause} \$_SESSION['n']++;");
    foreach (array_map(fn() => $fpm->request($add), range(1, 24)) as $request) {
        same('', $request->finish());
    }

    return (int) $fpm->run($setup . 'session_start(["read_and_close" => true]); echo $_SESSION["n"];')->finish();
};

// No request goes on until two have read the session.
$arrivals = var_export(Scratch::file('arrivals'), true);
$meet = "file_put_contents({$arrivals}, '.', FILE_APPEND); while (strlen(file_get_contents({$arrivals})) < 2) { usleep(1000); }";
check($count($phpredis . register('new SessionHandler()'), 0, $meet) < 24, 'without the lock, updates are lost');
on_back_ends(function () use ($stores, $count): void {
    foreach ($stores as [$settings, $handler]) {
        foreach ([0, 1] as $strict) {
            same(24, $count($settings . wrap($handler, 'timeout: 30'), $strict), "{$settings} {$handler}, strict mode {$strict}");
        }
    }
});
done();
--EXPECT--
ok
