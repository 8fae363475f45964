--TEST--
Fibers take turns without blocking each other, and neither another fiber nor a forked child ends a transaction
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pdo_sqlite', 'pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$dsn = 'sqlite:' . Scratch::file('shop.sqlite');
[$db, $lock] = [new \PDO($dsn), new_lock(sleep: \Fiber::suspend(...))];
$db->exec('CREATE TABLE counter (n INT); INSERT INTO counter VALUES (0)');
$count = fn($db) => $db->query('SELECT n FROM counter')->fetchColumn();
$add = function ($db) use ($count) {
    $before = $count($db);
    \Fiber::suspend();
    $db->exec('UPDATE counter SET n = ' . ($before + 1));
};

// The first two meet at the lock, and the third meets them at the database.
$fibers = array_map(fn($name) => new \Fiber(fn() => $lock->transaction($name, new \PDO($dsn), $add)), ['a', 'a', 'b']);
takes(0, 0.5, fn() => array_map(fn($fiber) => $fiber->start(), $fibers));
until('all have committed', fn() => array_filter($fibers, fn($fiber) => !$fiber->isTerminated() && [$fiber->resume()]) === []);
same(3, $count($db));

// While one waits for its name, another begins on the same connection.
$peer = new Peer();
$peer->lock('a');
$waiter = new \Fiber(fn() => throws(\ValueError::class, fn() => $lock->transaction('a', $db, $add), 'in a transaction already'));
$worker = new \Fiber(fn() => $lock->transaction('b', $db, $add));
[$waiter->start(), $worker->start(), $peer->release('a')];
until('the waiter is refused', fn() => [$waiter->resume()] && $waiter->isTerminated());
$worker->resume();
same(4, $count($db));

$child = new Child(<<<'PHP'
    $db = new PDO($argv[1]);
    $pid = new_lock()->transaction('a', $db, function ($db) {
        $db->exec('UPDATE counter SET n = 5');
        ($pid = pcntl_fork()) && pcntl_wait($status);

        return $pid;
    });
    say(json_encode([$pid === 0, $db->inTransaction()]));
    $pid || posix_kill(getmypid(), SIGKILL);
    PHP, [$dsn]);
same(["[true,true]\n[false,false]\n", 5], [$child->finish(), $count($db)]);
done();
--EXPECT--
ok
