--TEST--
A hold that replaces one that could not be borrowed lasts until the request ends
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
briefly(new_lock(renew: false))->tryLock('probe');
$child = new Child(<<<'PHP'
    register_shutdown_function(function () {
        say(new_lock(renew: false, ttl: 30)->synchronized('a', fn() => 'released'));
        hear();
    });
    (function () { $lock = new_lock(renew: false, ttl: 30); $lock->lock('a'); exit; })();
    PHP);
$child->expect('released');
held('a');
same('', $child->finish());
freed('a');
done();
--EXPECT--
ok
