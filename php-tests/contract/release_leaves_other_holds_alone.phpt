--TEST--
release() of a name not held is false and touches nothing
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$other = new_lock();
$peer = new Peer();
$other->lock('other object');
$peer->lock('other process');
foreach (['other object', 'other process', 'nobody', false, null] as $name) {
    same(false, $lock->release($name));
}
same(false, $lock->holds('other object'));
same(null, $lock->remaining('other process'));
held('other object', 'other process');

$lock->lock('once');
same(true, $lock->release('once'));
$peer->lock('once');
same(false, $lock->release('once'));
same(true, $peer->holds('once'));
done();
--EXPECT--
ok
