--TEST--
An unknown slock.* setting in an FPM pool or a .user.ini is a ValueError that names it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpmTitles();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = Php::script('try { new SLock(); say("made"); } catch (ValueError $error) { say($error->getMessage()); }');
$script = Scratch::file('page.php', $code);
$included = Scratch::file('pool.conf', "php_value[slock.prefx] = a\n");
foreach ([['php_admin_value[slock.prefx]' => 'a'], ['php_value[slock.prefx]' => 'a'], ['include' => dirname($included) . '/poo*.conf']] as $pool) {
    $fpm = new Fpm(1, pool: $pool);
    contains('The setting slock.prefx in', $fpm->request($script)->finish());
    contains('The setting slock.prefx in', $fpm->request($script)->finish());
}

$fpm = new Fpm(1, pool: ['php_value[slock.prefix]' => 'a', ';php_value[slock.prefx]' => 'a']);
$misspelt = Scratch::file('page.php', $code);
file_put_contents(dirname($misspelt) . '/.user.ini', "slock.ttl = 3\nslock.timout = 1\n");
file_put_contents(dirname($script) . '/.user.ini', "slock.ttl = 3\n; slock.timout = 1\n");
for ($round = 0; $round < 2; $round++) {
    contains('The setting slock.timout in ' . dirname($misspelt) . '/.user.ini', $fpm->request($misspelt)->finish());
    same("made\n", $fpm->request($script)->finish());
}
done();
--EXPECT--
ok
