--TEST--
A DSN that is cut in an FPM pool or a .user.ini is a ValueError that says to quote it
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
$list = 'redis://a.invalid;redis://b.invalid';
$script = Scratch::file('page.php', $code);
$fpm = new Fpm(1, pool: ['include' => Scratch::file('pool.conf', "php_admin_value[slock.dsn] = {$list}\n")]);
contains('pool.conf at the character ;. Put its value in double quotes', $fpm->request($script)->finish());

$fpm = new Fpm(1, pool: ['include' => Scratch::file('pool.conf', "php_value[slock.dsn] = \"redis://a.invalid?db=1\"\n")]);
same("made\n", $fpm->request($script)->finish());
$script = Scratch::file('page.php', $code);
file_put_contents(dirname($script) . '/.user.ini', "slock.dsn = {$list}\n");
contains('.user.ini at the character ;', $fpm->request($script)->finish());
done();
--EXPECT--
ok
