--TEST--
tryLock() takes a killed holder's lock though nobody was waiting
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
Backend::checkRecovery(function (string $name, float $ttl) use ($lock) {
    $victim = new Peer(['ttl' => $ttl]);
    $victim->lock($name);
    $victim->kill();
    $killed = now();
    until('it is free', fn() => $lock->tryLock($name));

    return now() - $killed;
});
done();
--EXPECT--
ok
