--TEST--
slock.max_hold and slock.max_waiters are the defaults, and bad limits are refused
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
foreach ([0, -1, NAN, 1e9] as $bad) {
    throws(\ValueError::class, fn() => new \SLock(maxHold: $bad), '$maxHold', 'INF for no limit');
}
throws(\ValueError::class, fn() => new \SLock(maxWaiters: -1), '$maxWaiters', '0 or more');
throws(\TypeError::class, fn() => new \SLock(onLost: 'no such function'), '$onLost');
same([false, false], quietly(fn() => [ini_set('slock.max_hold', '0'), ini_set('slock.max_waiters', 'few')]));

ini_set('slock.max_hold', '30s');
ini_set('slock.max_waiters', '0');
[$limited, $free] = [new \SLock(), new \SLock(maxHold: INF, maxWaiters: PHP_INT_MAX)];
same(['backend' => 'shm', 'timeout' => 6.0, 'ttl' => 5.0, 'maxHold' => 30.0, 'table' => substr(ini_get('slock.dsn'), strlen('shm://'))], $limited->effectiveSettings());
same(['backend' => 'memory', 'timeout' => INF, 'ttl' => 1.0, 'maxHold' => 1.0], (new \SLock('in-memory', INF, maxHold: 1))->effectiveSettings());
$limited->lock('a');
$free->lock('b');
between(25, 30, $limited->remaining('a'));
same(INF, $free->remaining('b'));
$other = new Peer(ini: ['slock.max_waiters' => 0]);
$mine = new_lock();
$mine->lock('c');
throws(\SLock\QueueFullException::class, fn() => $other->lock('c'));

$flock = 'flock://' . Scratch::dir();
throws(\SLock\UnsupportedException::class, fn() => new \SLock($flock), 'slock.max_hold');
throws(\SLock\UnsupportedException::class, fn() => new \SLock($flock, maxHold: INF), 'slock.max_waiters');
new \SLock($flock, maxHold: INF, maxWaiters: PHP_INT_MAX);
done();
--EXPECT--
ok
