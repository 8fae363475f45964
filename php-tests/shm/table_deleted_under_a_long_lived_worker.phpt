--TEST--
A long-lived process moves to the new table, and never holds beside a newcomer
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$worker = new Peer();
$worker->release($worker->lock('a'));
unlink($path);
$newcomer = new Peer();
check(!(Damage::letsIn($newcomer, 'a') && Damage::letsIn($worker, 'a')), 'at most one holds');
$newcomer->clean();
takes(0, 5, fn() => until('both use one table', function () use ($worker, $newcomer) {
    $worker->release($worker->lock('b'));

    return Damage::letsIn($newcomer, 'a');
}));
same(false, $worker->tryLock('a'));
done();
--EXPECT--
ok
