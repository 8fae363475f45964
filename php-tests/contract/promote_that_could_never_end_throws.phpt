--TEST--
A promotion on a cycle throws in the later member, which keeps its shared hold
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('promotion'), Backend::name() . ' cannot promote');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

[$first, $second] = [new Peer(), new Peer()];
$first->lockShared('doc');
$second->lockShared('doc');
$first->queue('promote', 'doc', PATIENCE);
same(['doc'], throws(DeadlockException::class, fn() => $second->promote('doc', 20))->cycle);
same([false, true, true], [$first->speaks(), $second->release('doc'), $first->result()]);

$first->demote('doc');
$first->lock('index');
$second->lockShared('doc', 20);
$second->queue('lock', 'index', PATIENCE);
same(['doc', 'index'], throws(DeadlockException::class, fn() => $first->promote('doc', 20))->cycle);
$first->release('index');
same('index', $second->result());

[$lock, $twin] = [new_lock(), new_lock()];
$lock->lockShared('own');
$twin->lockShared('own');
same(false, $lock->promote('own', 0));
throws(DeadlockException::class, fn() => $lock->promote('own', INF));
done();
--EXPECT--
ok
