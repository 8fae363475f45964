--TEST--
Laravel: without the extension an application boots and caches, and a lock says what is missing
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$app = new App(new RedisServer());
$app->useLibrary(null);

$app->artisan('schedule:run');
[$value, $message] = $app->run(<<<'PHP'
    Cache::put('key', 'value');
    try {
        Cache::lock('job');
    } catch (LogicException $error) {
        return [Cache::get('key'), $error->getMessage()];
    }
    PHP);
same('value', $value);
contains('slock extension', $message);
done();
--EXPECT--
ok
