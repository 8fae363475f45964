--TEST--
Laravel: --isolated keeps a second run out for as long as the first lives, and no longer
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unless(interface_exists(Illuminate\Contracts\Console\Isolatable::class), 'needs Laravel 9 or later; set LARAVEL_AUTOLOAD');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer(), ['cache.stores.slock.values' => 'file']);
$first = $app->start('import', '--isolated');
App::await($first, 'import runs');
contains('already running', $app->artisan('import', '--isolated'));
$first->kill();
contains('import runs', $app->artisan('import', '--isolated'));
contains('import runs', $app->artisan('import', '--isolated'));
done();
--EXPECT--
ok
