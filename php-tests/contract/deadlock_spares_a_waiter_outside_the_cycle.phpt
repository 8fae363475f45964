--TEST--
A process that waits on a cycle without being in it does not throw
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('cycles'), Backend::name() . ' does not promise to detect cycles');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

[$first, $second, $outsider] = [new Peer(), new Peer(), new Peer()];
$first->lockAll(['a', 'extra']);
$second->lock('b');
$first->queue('lock', 'b', 20);
$outsider->queue('lock', 'extra', 20);
throws(DeadlockException::class, fn() => $second->lock('a'));
same(false, $outsider->speaks(0.3));
$second->clean();
$first->result();
$first->clean();
same('extra', $outsider->result());
done();
--EXPECT--
ok
