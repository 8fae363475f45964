--TEST--
A cycle that the server finds throws in one process, which keeps its holds, also behind PgBouncer
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgbouncer');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
foreach ([$server->dsn(), (new PgBouncer($server, 'transaction'))->dsn()] as $dsn) {
    Backend::choose('postgresql', $dsn);
    [$peers, $names] = [[new Peer(), new Peer()], ['a', 'b']];
    $peers[0]->lock('a');
    $peers[1]->lockShared('b');
    $peers[0]->begin('lock', 'b', 20);
    $peers[1]->begin('lockShared', 'a', 20);
    $loser = Peer::first($peers);
    same([$names[1 - $loser]], throws(DeadlockException::class, $peers[$loser]->result(...), 'Detected deadlock.')->cycle);
    same(false, $peers[1 - $loser]->speaks(0.1));
    same(true, $peers[$loser]->release($names[$loser]));
    same($names[$loser], $peers[1 - $loser]->result());
    $peers[1 - $loser]->clean();
}
done();
--EXPECT--
ok
