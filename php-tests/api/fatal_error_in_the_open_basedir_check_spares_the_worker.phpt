--TEST--
A fatal error while a path is checked against open_basedir frees the locks and leaves the worker usable
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$fpm = new Fpm(1);
$table = Scratch::table();
foreach (['new SLock("shm://{$_GET["table"]}");', 'ini_set("slock.log", $_GET["table"]);'] as $call) {
    // The check copies the setting, and there is no room for that.
    $request = $fpm->run(<<<PHP
        \$lock = new_lock();
        \$lock->lock('kept');
        say(getmypid());
        ini_set('open_basedir', '/' . str_repeat(':/tmp', 1_000_000));
        ini_set('memory_limit', (string) (memory_get_usage(true) + (2 << 20)));
        {$call}
        PHP, ['table' => $table]);
    $worker = $request->read();
    contains('Allowed memory size', $request->finish());
    same("{$worker}\n", $fpm->run('say(new_lock()->synchronized("kept", getmypid(...), 0));')->finish());
}
done();
--EXPECT--
ok
