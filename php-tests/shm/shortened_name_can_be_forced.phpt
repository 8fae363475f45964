--TEST--
A long name that is listed in a shortened form can be force-released by that form
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::freshTable();
$lock = new_lock();
[$stuck, $bystander] = [str_repeat('x', 100) . 'a', str_repeat('x', 100) . 'b'];
$lock->detach($lock->lock($stuck), 60);
for ($i = 0; $i < 600; $i++) {
    $lock->synchronized(str_pad((string) $i, 4096), fn() => null);
}
[$listed] = array_column($lock->locks(), 'mutex');
same(true, str_contains($listed, '…'));

$lock->lock($bystander);
same(false, $lock->forceRelease('y' . substr($listed, 1)));
held($stuck);
same(true, $lock->forceRelease($listed));
free($stuck);
same(false, $lock->forceRelease($listed));
same(true, $lock->release($bystander));
done();
--EXPECT--
ok
