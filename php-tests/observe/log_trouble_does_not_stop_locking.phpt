--TEST--
A log that is rotated is started anew, and one that cannot be written stops no lock
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$log = new EventLog();
ini_set('slock.log_level', 'debug');
$lock = new_lock();
$lock->lock('a');
rename($log->path, "{$log->path}.1");
$lock->release('a');
same(['release'], array_column($log->events(), 'event'));

error_log_of(function () use ($lock, $log) {
    ini_set('slock.log', "{$log->path}/impossible");
    same(true, $lock->release($lock->lock('a')));
});
done();
--EXPECT--
ok
