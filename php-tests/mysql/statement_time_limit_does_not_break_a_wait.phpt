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
$waiters = array_map(fn() => new Peer(), range(1, 4));
array_map(fn($waiter) => $waiter->begin('lock', 'a', 60), $waiters);
$waiting = fn() => $server->query(
    (MariaDb::isMySql() ? 'SET max_execution_time = 0;' : 'SET max_statement_time = 0;')
    . "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User lock' AND TIME >= 2",
);
until('all have waited in one statement', fn() => $waiting() === '4', 8.0);
$lock->release('a');
while ($waiters !== []) {
    $next = Peer::first($waiters);
    same(['a', true], [$waiters[$next]->result(), $waiters[$next]->release('a')]);
    unset($waiters[$next]);
}
done();
--EXPECT--
ok
