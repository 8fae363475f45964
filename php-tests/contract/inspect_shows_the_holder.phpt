--TEST--
inspect() is null for a free name, and shows what the back end knows of a holder
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
same(null, $lock->inspect(7));
$holder = new Peer(['ttl' => 30]);
$holder->trace('request-1');
$holder->lock(7);
usleep(100_000);
$state = $lock->inspect(7);
same(['mutex', 'mode', 'holders', 'waiters'], array_keys($state));
same([7, 'exclusive', 1, []], [$state['mutex'], $state['mode'], count($state['holders']), $state['waiters']]);
[$seen] = $state['holders'];
same(['pid', 'host', 'script', 'trace', 'age', 'remaining'], array_keys($seen));
if (Backend::has('leases')) {
    same([$holder->pid, gethostname(), 'child.php', 'request-1'], [$seen['pid'], $seen['host'], basename($seen['script']), $seen['trace']]);
    between(0.08, now() - $holder->began + 0.02, $seen['age'], 'age');
    Backend::has('expiry') ? between(15, 30, $seen['remaining']) : same(INF, $seen['remaining']);
} else {
    check(in_array($seen['pid'], [null, $holder->pid], true), 'the pid is right or unknown');
}
same(true, $holder->release(7));
same(null, $lock->inspect(7));
done();
--EXPECT--
ok
