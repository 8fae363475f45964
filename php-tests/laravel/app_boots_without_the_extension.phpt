--TEST--
Laravel: without the extension an application boots and caches, a lock says what is missing, and one line in .env makes it work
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

file_put_contents("{$app->base}/.env", "SLOCK_DSN=memory://\n");
same([false, true, false, true, 'ran', 1, 'committed'], $app->run(<<<'PHP'
    $lock = Cache::lock('job', 10);
    $answers = [extension_loaded('slock'), $lock->get(), Cache::lock('job')->get(), Cache::restoreLock('job', $lock->owner())->release()];
    $answers[] = Cache::lock('job', 10)->block(1, fn() => 'ran');
    App\UniqueJob::dispatch();
    App\UniqueJob::dispatch();

    return [...$answers, Queue::size(), (new SLock())->transaction('job', DB::getPdo(), fn() => 'committed')];
    PHP));
$app->workUnique();
done();
--EXPECT--
ok
