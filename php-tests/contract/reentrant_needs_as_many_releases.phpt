--TEST--
A reentrant object counts its holds
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock(reentrant: true);
$lock->lock('a');
same(true, $lock->tryLock('a'));
same('inner', $lock->synchronized('a', fn() => 'inner'));
$lock->lockAll(['a', 'b']);
same(false, briefly(new_lock(reentrant: true))->tryLock('a'));
for ($left = 3; $left > 0; $left--) {
    held('a');
    same(true, $lock->release('a'));
}
free('a');
same(false, $lock->release('a'));

$lock->lock('b');
$lock->clean();
free('b');
done();
--EXPECT--
ok
