--TEST--
A short, safe name is the file that plain flock() users lock
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
$lock = new SLock("flock://{$dir}");
$plain = fopen("{$dir}/cron.lock", 'c');
flock($plain, LOCK_EX);
same([false, false], [$lock->tryLock('cron.lock'), $lock->tryLockShared('cron.lock')]);
flock($plain, LOCK_SH);
same([false, true], [$lock->tryLock('cron.lock'), $lock->tryLockShared('cron.lock')]);
same(false, flock($plain, LOCK_EX | LOCK_NB));
$lock->release('cron.lock');
flock($plain, LOCK_UN);

$lock->lock('cron.lock');
same(false, flock($plain, LOCK_SH | LOCK_NB));
$lock->release('cron.lock');
same(true, flock($plain, LOCK_EX | LOCK_NB));
same(false, $lock->tryLock('cron.lock'));
done();
--EXPECT--
ok
