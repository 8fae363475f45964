--TEST--
A wait outlasts the server's limit on statements, without leaving its queue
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
$server->query(MariaDb::isMySql() ? 'SET GLOBAL max_execution_time = 50' : 'SET GLOBAL max_statement_time = 0.05');
Backend::choose('mysql', $server->dsn());
$lock = new_lock();
$lock->lock('a');
$waiters = array_map(fn() => (new Peer())->queue('lock', 'a', 20), range(1, 4));
$waiting = fn() => $server->query(
    (MariaDb::isMySql() ? 'SET max_execution_time = 0;' : 'SET max_statement_time = 0;')
    . "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User lock' AND TIME >= 2",
);
until('all have waited in one statement', fn() => $waiting() === '4', 8.0);
$lock->release('a');
foreach ($waiters as $waiter) {
    same('a', $waiter->result());
    $waiter->release('a');
}
done();
--EXPECT--
ok
