--TEST--
At debug the log has every acquire and release, and nothing once it is off
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$log = new EventLog();
ini_set('slock.log_level', 'debug');
$lock = new_lock();
$lock->release($lock->lock('a'));
$lock->tryLockShared('b');
$lock->clean();
ini_set('slock.log', '');
$lock->release($lock->lock('c'));
same(['acquire a', 'release a', 'acquire b', 'release b'], array_map(fn($event) => "{$event['event']} {$event['mutex']}", $log->events()));
same([null], array_unique(array_column($log->events(), 'trace')));
done();
--EXPECT--
ok
