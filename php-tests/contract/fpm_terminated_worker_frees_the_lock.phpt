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
$fpm = new Fpm(workers: 1, pool: ['request_terminate_timeout' => is_slow() ? 8 : 2]);
$waiter = new Peer();
$code = '$lock = new_lock(ttl: (float) $_GET["ttl"]); say($lock->lock("a")); sleep(30); say("survived");';
$request = $fpm->run($code, ['ttl' => Backend::renewedLease()]);
same('a', $request->read());
$waiter->queue('lock', 'a', 20);
same('', $request->finish());
Backend::checkRecovery($waiter->result(...));
done();
--EXPECT--
ok
