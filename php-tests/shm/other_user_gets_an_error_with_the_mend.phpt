--TEST--
A user without access is told how to get it, and gets no private table
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$shm = new PrivateShm();
$root = $shm->peer();
$root->lock('a');
$files = $shm->files();
$outsider = $shm->peer('nobody');
throws(BackendException::class, fn() => $outsider->tryLock('b'), '/dev/shm/slock', 'slock.group');
same($files, $shm->files());
same(true, $root->release('a'));
done();
--EXPECT--
ok
