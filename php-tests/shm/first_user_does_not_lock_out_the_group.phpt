--TEST--
A table made by a user outside www-data, under any umask, is open to www-data
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$shm = new PrivateShm();
umask(0o077);
$cron = $shm->peer('nobody');
$cron->lock('a');
$web = $shm->peer('www-data');
same(false, $web->tryLock('a'));
same(true, $web->tryLock('b'));
same(false, $cron->tryLock('b'));
same(0, octdec($shm->stat('slock', '%a')) & 0o007, 'access for others');
done();
--EXPECT--
ok
