--TEST--
Processes with one pid in different namespaces exclude each other, and one's death frees only its own
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$contained = fn() => new Peer(wrapper: ['unshare', '--pid', '--fork', '--kill-child']);
[$holder, $waiter, $next] = [$contained(), $contained(), $contained()];
$holder->lock('a');
$waiter->lock('b');
$lock = new_lock();
same([1, 1], array_column(array_merge(...array_column($lock->locks(), 'holders')), 'pid'));
same([false, false], [$waiter->tryLock('a'), $waiter->release('a')]);

$waiter->begin('lock', 'a', INF);
Backend::awaitWaiter('a', 1);
$waiter->stop();
same('b', $next->lock('b'));
throws(TimeoutException::class, fn() => $next->lock('a', 0.2));

$holder->stop();
same('a', takes(0, 0.3, fn() => $next->lock('a')));
done();
--EXPECT--
ok
