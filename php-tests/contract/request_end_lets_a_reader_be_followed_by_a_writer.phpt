--TEST--
A destroyed object's shared hold doesn't keep its own request from writing
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
briefly(new_lock())->tryLockShared('probe');
$child = new Child(<<<'PHP'
    class Later { static $kept; function __destruct() { $lock = new_lock(); say($lock->lock('a', 1)); hear(); } }
    $lock = new_lock();
    $lock->lockShared('a');
    Later::$kept = new Later();
    PHP);
$child->expect('a');
same(false, briefly(new_lock())->tryLockShared('a'));
same('', $child->finish());
done();
--EXPECT--
ok
