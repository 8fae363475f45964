--TEST--
Workers forked from an FPM master that locked while preloading hold nothing and exclude each other
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unless(is_file(rtrim(ini_get('extension_dir'), "\0") . '/opcache.so') || extension_loaded('Zend OPcache'), 'this PHP lacks OPcache');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$ran = Scratch::dir() . '/ran';
$preload = Scratch::file('preload.php', Php::script('$lock = new_lock(); touch(' . var_export($ran, true) . '); $lock->lock("a");'));
$ini = ['opcache.preload' => $preload, 'opcache.preload_user' => posix_getpwuid(posix_geteuid())['name']];
$fpm = new Fpm(workers: 2, ini: $ini + (extension_loaded('Zend OPcache') ? [] : ['zend_extension' => 'opcache']));
same('a', $fpm->run('$lock = new_lock(); say($lock->lock("a", 0)); sleep(30);')->read());
same(true, is_file($ran));
same("false\n", $fpm->run('$lock = new_lock(); say(json_encode($lock->tryLock("a")));')->finish());
done();
--EXPECT--
ok
