--TEST--
A destroyed object's shared hold doesn't get its request past a limit
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('limit');
$lock = new_lock();
$lock->lockShared('a', limit: 1);
$child = new Child(<<<'PHP'
    register_shutdown_function(function () { $lock = new_lock(); say(json_encode($lock->tryLockShared('a', 1))); });
    (function () { $lock = new_lock(); $lock->lockShared('a'); exit; })();
    PHP);
same("false\n", $child->finish());
done();
--EXPECT--
ok
