--TEST--
An object that goes out of scope within a shutdown function releases at once
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    function job() { $lock = new_lock(); $lock->lock('a'); }
    register_shutdown_function(function () {
        job();
        (new Fiber(function () { $lock = new_lock(); $lock->lock('b'); }))->start();
        say('working');
        hear();
    });
    PHP);
$child->expect('working');
$lock = new_lock();
$lock->lockAll(['a', 'b'], 5);
same('', $child->finish());
done();
--EXPECT--
ok
