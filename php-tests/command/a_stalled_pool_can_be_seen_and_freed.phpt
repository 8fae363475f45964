--TEST--
The steps of docs/stalls.md show a hung FPM request, end its hold, and limit the next one
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

const HANG = '$lock = new SLock(); $lock->lock("product:1"); say(getmypid()); sleep(60);';
const ORDER = '$lock = new SLock(); try { say($lock->lock("product:1", 20)); } catch (Throwable $e) { say($e::class); }';

foreach (['kill', 'force'] as $remedy) {
    $fpm = new Fpm(2);
    $hung = (int) $fpm->run(HANG)->read();
    $order = $fpm->run(ORDER);
    await_waiter('product:1');
    same(1, preg_match("/^product:1 +exclusive +{$hung} .*\nproduct:1 +waiting /m", ends_with(0, slock('list'))));
    $remedy === 'kill' ? posix_kill($hung, SIGTERM) : ends_with(0, slock('release', '--force', 'product:1'));
    same("product:1\n", $order->finish());
    until('only a forced holder runs on', fn() => alive([$hung]) === ($remedy === 'kill' ? [] : [$hung]));
    $fpm->stop();
}

// PHP's own time limit doesn't count the time in which a request is blocked.
$fpm = new Fpm(1, ['max_execution_time' => 1], ['request_terminate_timeout' => '2s']);
$lock = new \SLock();
$began = now();
$hung = (int) $fpm->run(HANG)->read();
$lock->lock('product:1', PATIENCE);
check(now() - $began >= 2, "the request outlasted PHP's limit");
until('FPM has ended the worker', fn() => alive([$hung]) === [] && str_contains($fpm->log(), 'execution timed out'));

$fpm = new Fpm(3, pool: ['php_value[slock.max_hold]' => 0.5, 'php_value[slock.max_waiters]' => 1]);
$order = $fpm->run(ORDER);
await_waiter('product:1');
same("SLock\\QueueFullException\n", $fpm->run(ORDER)->finish());
$lock->release('product:1');
same("product:1\n", $order->finish());
$hung = (int) $fpm->run(HANG)->read();
same(["product:1\n", [$hung]], [$fpm->run(ORDER)->finish(), alive([$hung])]);
done();
--EXPECT--
ok
