--TEST--
adopt() refuses a wrong token, another name's, and one that was used
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$lock = new_lock();
$lock->lockAll(['a', 'b']);
[$a, $b] = [$lock->detach('a', 30), $lock->detach('b', 30)];
foreach ([$b, '', 'nonsense', "{$a}0", substr($a, 0, -1), "\0\xff"] as $wrong) {
    same(false, $lock->adopt('a', $wrong));
}
same(false, $lock->adopt('free', $a));
free('free');
same(false, $lock->tryLock('a'));

same(true, $lock->adopt('a', $a));
$again = $lock->detach('a', 30);
same(false, $lock->adopt('a', $a));
same(true, $lock->adopt('a', $again));
done();
--EXPECT--
ok
