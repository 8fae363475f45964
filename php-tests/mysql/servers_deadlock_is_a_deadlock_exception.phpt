--TEST--
The server's deadlock error is a DeadlockException in one member
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
$peers = [new Peer(), new Peer()];
$peers[0]->lock('a');
$peers[1]->lock('b');
$peers[0]->begin('lock', 'b', 20);
$server->awaitWaiters(1);
$peers[1]->begin('lock', 'a', 20);
$victim = takes(0, 2, fn() => Peer::first($peers));
$deadlock = throws(DeadlockException::class, $peers[$victim]->result(...));
same(['Detected deadlock.', ['b', 'a'][$victim]], [$deadlock->getMessage(), $deadlock->mutex]);
same(true, $peers[$victim]->release(['a', 'b'][$victim]));
same(['a', 'b'][$victim], $peers[1 - $victim]->result());
done();
--EXPECT--
ok
