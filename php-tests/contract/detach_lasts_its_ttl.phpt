--TEST--
A detached hold survives a kill, is not renewed, and ends after its ttl
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
[$killed, $living] = [new Peer(), new Peer()];
$killed->lock('killed');
$living->lock('living');
$watch = new Stopwatch();
$tokens = ['killed' => $killed->detach('killed', 0.6), 'living' => $living->detach('living', 0.6)];
$killed->kill();
foreach ($tokens as $name => $token) {
    $lock->lock($name);
    $watch->lasted(0.59, 1.2);
    $lock->release($name);
    same(false, $lock->adopt($name, $token));
}
done();
--EXPECT--
ok
