--TEST--
An FPM worker's stderr lines reach FPM's log while it hangs, and a stalled master blocks no lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessRoot();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$fpm = new Fpm(1, ['slock.log' => 'php://stderr', 'slock.long_hold' => 0.1], ['decorate_workers_output' => 'no'], 'www-data');
$dsn = ['dsn' => 'memory://'];
$fpm->run('$lock = new SLock($_GET["dsn"]);', $dsn)->finish();
$fpm->freeze();
$flood = 'ini_set("slock.log_level", "debug"); $lock = new SLock($_GET["dsn"]); for ($i = 0; $i < 2000; $i++) $lock->release($lock->lock("a")); say("done");';
same("done\n", $fpm->run($flood, $dsn)->finish());
$fpm->thaw();
until('the master reads again', fn() => str_contains($fpm->log(), '"acquire"'));
$hung = $fpm->run('$lock = new SLock($_GET["dsn"]); $lock->lock("stuck"); sleep(60);', $dsn);
until('the hold is logged', fn() => preg_match('/^\{.*"still_held".*"stuck".*\}$/m', $fpm->log()) === 1);
done();
--EXPECT--
ok
