--TEST--
clean(), releaseAll(), the destructor and request end log a loss and release the rest
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
same(false, $lock->forceRelease('middle'));
$endings = ['$lock->clean();', 'SLock::releaseAll();', 'unset($lock);', '', 'ini_set("memory_limit", "8M"); str_repeat("x", 1 << 30);'];
foreach ($endings as $ending) {
    $log = Scratch::file('errors.log');
    $child = new Child('$lock = new_lock(); $lock->lockAll(["a", "middle", "z"]); say("locked"); hear(); ' . $ending, ini: ['error_log' => $log]);
    $child->expect('locked');
    $lock->forceRelease('middle');
    lacks('LostException', $child->finish());
    same(1, count(preg_grep('/middle/', file($log))), "log lines after {$ending}");
    freed('a', 'z');
}
done();
--EXPECT--
ok
