--TEST--
A .user.ini cannot point the log or a table outside open_basedir, and the pool can
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

[$site, $outside] = [Scratch::dir(), Scratch::dir()];
$fpm = new Fpm(1, pool: ['php_admin_value[open_basedir]' => $site, 'php_value[slock.log]' => "{$outside}/pool.log"]);
$run = static function (string $folder, string $setting) use ($fpm, $site): string {
    mkdir("{$site}/{$folder}");
    file_put_contents("{$site}/{$folder}/.user.ini", "slock.log_level = debug\n{$setting}\n");
    $code = '<?php try { echo (new SLock())->synchronized("a", fn() => "locked"); } catch (ValueError $error) { echo $error->getMessage(); }';
    file_put_contents("{$site}/{$folder}/page.php", $code);

    return $fpm->request("{$site}/{$folder}/page.php")->finish();
};
contains('The setting slock.log must be within open_basedir.', $run('log', "slock.log = \"{$outside}/log\""));
contains('The setting slock.dsn must be within open_basedir.', $run('table', "slock.dsn = \"shm://{$outside}/table\""));
same('locked', $run('inside', "slock.dsn = \"shm://{$site}/locks\""));
same(['.', '..', 'pool.log'], scandir($outside));
done();
--EXPECT--
ok
