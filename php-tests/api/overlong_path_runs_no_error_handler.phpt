--TEST--
Under open_basedir, an overlong path is a ValueError and runs no error handler
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$folder = Scratch::dir();
$lock = new_lock(dsn: "shm://{$folder}/table");
$lock->lock('a');
ini_set('open_basedir', $folder);
set_error_handler(static fn(int $level, string $message) => say("Handler: {$message}"));
foreach (['shm', 'flock'] as $scheme) {
    throws(\ValueError::class, fn() => new_lock(dsn: "{$scheme}://{$folder}/" . str_repeat('a/', PHP_MAXPATHLEN) . 'z'), 'open_basedir');
}
same(true, $lock->release('a'));
done();
--EXPECT--
ok
