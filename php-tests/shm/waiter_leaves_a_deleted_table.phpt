--TEST--
A waiter for a hold that nobody can reach any more does not keep a new table from serving
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$table = Backend::freshTable();
$lock = new_lock();
$lock->lock('job');
$lock->detach('job', 3600);
$waiter = (new Peer())->queue('lock', 'job', INF);
unlink($table);
same('other', takes(0, 2, static fn(): int|string => $lock->lock('other', 4)));
same(['job', true], [$waiter->result(), $waiter->release('job')]);
done();
--EXPECT--
ok
