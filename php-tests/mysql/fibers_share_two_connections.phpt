--TEST--
Waiting fibers hold up neither the loop nor another's release, and the process has at most two connections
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
$other = new Peer();
$names = array_map(fn($number) => "busy{$number}", range(1, 20));
$other->lockAll($names);
$lock = new_lock(sleep: Loop::sleep(...), timeout: 20);
$served = [];
$waiter = function (string $name, int $number) use ($lock, &$served) {
    return function () use ($lock, &$served, $name, $number) {
        $lock->synchronized($name, function () use (&$served, $name, $number) {
            $served[$name][] = $number;
            Loop::sleep(0.001);
        });
    };
};
$holder = function () use ($lock, $server, $other) {
    $lock->lock('own');
    $count = fn(string $where) => (int) $server->query("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = 'slock' AND {$where}");
    while ($count("STATE = 'User lock'") === 0) {
        Loop::sleep(0.01);
    }
    same([true, 'own'], takes(0, 0.05, fn() => [$lock->release('own'), $lock->lock('own')]));
    same(2, $count('TRUE') - 1, 'connections besides the peer');
    $lock->release('own');
    $other->clean();
};
Loop::run($holder, ...array_map(fn($number) => $waiter($names[$number % 20], $number), range(0, 59)));
foreach ($names as $at => $name) {
    same([$at, $at + 20, $at + 40], $served[$name], $name);
}
free(...$names);
done();
--EXPECT--
ok
