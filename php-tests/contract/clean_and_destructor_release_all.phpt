--TEST--
clean() and the destructor release all of one object's holds
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$other = new_lock();
$other->lock('kept');
array_map($lock->lock(...), ['a', 'b', 3]);
$lock->clean();
free('a', 'b', 3);
same(false, $lock->release('a'));

array_map($lock->lock(...), ['a', 'b']);
held('a', 'b');
unset($lock);
freed('a', 'b');
held('kept');
done();
--EXPECT--
ok
