--TEST--
An empty, overlong or marked name is a ValueError
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
foreach (['', str_repeat('x', 4097), '__slock__', 'a__slock__b'] as $name) {
    throws(\ValueError::class, fn() => $lock->lock($name));
    throws(\ValueError::class, fn() => $lock->tryLock($name));
    throws(\ValueError::class, fn() => $lock->lockAll(['good', $name]));
    throws(\ValueError::class, fn() => $lock->synchronized($name, fn() => say('ran')));
}
free('good');
throws(\ValueError::class, fn() => briefly(new_lock(prefix: '__slock__'))->lock('a'), '__slock__');
throws(\ValueError::class, fn() => briefly(new_lock(prefix: 'a__slo'))->lock('ck__b'), '__slock__');
done();
--EXPECT--
ok
