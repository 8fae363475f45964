--TEST--
A worker's watchdog gives a deleted table up only once the worker holds nothing
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support.php';

$path = Backend::freshTable();
[$worker, $newcomer] = [busy_worker(), new Peer()];
$worker->lock('a');
unlink($path);
throws(BackendException::class, fn() => $newcomer->lock('a', 1.2), $path, 'deleted');
same(true, $worker->release('a'));
same('a', takes(0, 2, fn() => $newcomer->lock('a')));
same(false, $worker->tryLock('a'));
done();
--EXPECT--
ok
