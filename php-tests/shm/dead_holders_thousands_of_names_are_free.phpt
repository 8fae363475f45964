--TEST--
All of a killed holder's 10,000 names are free
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$victim = new Peer();
$victim->lockAll(range(1, 10_000));
$victim->kill();
$lock = new_lock();
same(10_000, count(array_filter(range(1, 10_000), $lock->tryLock(...))));
done();
--EXPECT--
ok
