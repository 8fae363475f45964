--TEST--
A rival with a longer ttl or timeout gets nothing out of a stall that outlasts the holder's lease
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_settled_redis();
$stalls = [
    'stop' => [$redis->freeze(...), $redis->thaw(...)],
    'pause' => [static fn() => $redis->command('CLIENT', 'PAUSE', 1500, 'WRITE'), static fn() => null],
];
foreach ($stalls as $name => [$begin, $end]) {
    $holder = connected_peer(['ttl' => 1]);
    $patient = ['ttl' => 60, 'dsn' => $redis->dsn('timeout=20', null)];
    [$trier, $waiter] = [connected_peer($patient), connected_peer($patient)];
    $holder->lock($name);
    $waiter->queue('lock', $name, PATIENCE);
    $holder->lock("{$name} alone");
    $begin();
    $trier->begin('tryLock', "{$name} alone");
    usleep(1_500_000);
    $end();
    same(false, was_granted($trier), "tryLock during a {$name}");
    kept_out(WATCH, $waiter);
    lost($holder, $name);
    same($name, $waiter->result());
}
done();
--EXPECT--
ok
