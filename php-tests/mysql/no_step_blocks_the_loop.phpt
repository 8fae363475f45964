--TEST--
Connecting, locking and releasing on a distant server let other fibers run, and share round trips
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
$proxy = new Proxy($server, delay: 0.15);
$lock = new SLock(str_replace(":{$server->port}/", ":{$proxy->port}/", $server->dsn()), sleep: Loop::sleep(...));
[$left, $longestGap] = [100, 0.0];
$worker = function (int $number) use ($lock, &$left) {
    return function () use ($lock, &$left, $number) {
        same(true, $lock->release($lock->lock("name{$number}")));
        $left--;
    };
};
$ticker = function () use (&$left, &$longestGap) {
    while ($left > 0) {
        $before = now();
        Loop::sleep(0.002);
        $longestGap = max($longestGap, now() - $before);
    }
};
takes(0.3, 5, fn() => Loop::run($ticker, ...array_map($worker, range(1, 100))));
lasted(0, 0.12, $longestGap);
done();
--EXPECT--
ok
