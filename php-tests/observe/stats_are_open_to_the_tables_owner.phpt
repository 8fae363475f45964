--TEST--
A user who makes the statistics' file doesn't shut out the table's owner
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$shm = new PrivateShm();
$owner = $shm->peer('nobody');
$owner->lock('job:1');
$owner->finish();
Process::run([...$shm->wrapper(), 'rm', '/dev/shm/slock+stats']);
$member = $shm->peer('www-data');
$member->lock('job:2');
same('www-data', $shm->stat('slock+stats', '%U'));
same(1, $shm->peer('nobody')->stats()['shm']['job:*']['holders']);
throws(SLock\BackendException::class, fn() => $shm->peer('daemon')->stats(), 'Permission denied');
done();
--EXPECT--
ok
