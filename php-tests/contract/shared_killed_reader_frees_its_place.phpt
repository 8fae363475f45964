--TEST--
A killed reader's place in a semaphore is free as soon as any dead holder's
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('limit');
$lock = new_lock();
$survivor = new Peer();
Backend::checkRecovery(function (string $name, float $ttl) use ($lock, $survivor) {
    $survivor->lockShared($name, limit: 2);
    $victim = new Peer(['ttl' => $ttl]);
    $victim->lockShared($name, limit: 2);
    $victim->kill();
    $killed = now();
    $lock->lockShared($name, limit: 2);
    $delay = now() - $killed;
    same(true, $survivor->holds($name));

    return $delay;
});
done();
--EXPECT--
ok
