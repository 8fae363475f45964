--TEST--
A thread that ends, even in mid-request or without telling PHP, leaves no lock, thread, descriptor or mapping
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$host = new ThreadHost();
// A thread's answer shows that PHP has started.
$host->thread()->end();
$idle = $host->resources();
$bystander = $host->thread()->peer(timeout: 10);
// This many uses start the watchdog of shared memory.
$work = '$lock = new_lock(ttl: 60); for ($use = 0; $use < 40; $use++) { $lock->synchronized("a", fn() => null); } $lock->lock("a");';

foreach ([true, false] as $tellPhp) {
    $thread = $host->thread();
    $thread->run($work)->expect('request ended');
    $thread->end($tellPhp);
    check($bystander->lock('a') === 'a' && $bystander->release('a'), 'the name is free');
}
$bystander->finish();
$host->endThreads();
same($idle, $host->resources());
$host->shutDown();

$host = new ThreadHost();
$thread = $host->thread();
$thread->run("{$work} thread_exit();");
until('the thread ends', $thread->hasEnded(...));
new_lock()->synchronized('a', fn() => check($host->running(), 'the process lives on'), 10);
done();
--EXPECT--
ok
