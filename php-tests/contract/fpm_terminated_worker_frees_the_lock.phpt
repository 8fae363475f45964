--TEST--
A worker ended by request_terminate_timeout does not keep its lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

// FPM counts from the request's start, so the lock must be taken and waited for within this time.
$fpm = new Fpm(workers: 3, pool: ['request_terminate_timeout' => is_slow() ? 8 : 1]);
$waiter = new Peer();
Backend::checkRecovery(function (string $name, float $ttl) use ($fpm, $waiter) {
    $code = '$lock = new_lock(ttl: (float) $_GET["ttl"]); say($lock->lock($_GET["name"])); sleep(30); say("survived");';
    $request = $fpm->run($code, ['name' => $name, 'ttl' => $ttl]);
    same($name, $request->read());
    $waiter->queue('lock', $name, 20);
    same('', $request->finish());
    $died = now();
    $waiter->result();

    return max(0.0, $waiter->ended - $died);
});
done();
--EXPECT--
ok
