--TEST--
An interrupted GET_LOCK is retried, not taken for a timeout or a hold
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
$lock = new_lock();
$lock->lock('a');
$waiter = (new Peer())->begin('lock', 'a', 20);
foreach (range(1, 3) as $round) {
    $id = '';
    until('it waits in the server', function () use ($server, &$id) {
        return $id = $server->query("SELECT ID FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'");
    });
    $server->query("KILL QUERY {$id}");
    same(false, $waiter->speaks(0.1), "a result after kill {$round}");
}
$lock->release('a');
same('a', $waiter->result());
done();
--EXPECT--
ok
