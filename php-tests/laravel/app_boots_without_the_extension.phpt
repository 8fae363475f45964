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
$command = Php::command();
$command[3] = Scratch::file('php.ini', preg_replace('/^.*slock\.(so|dsn).*$/m', '', file_get_contents($command[3])));
$app->usePhp(array_slice($command, 0, 4));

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
