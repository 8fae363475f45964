--TEST--
Each thread starts from php.ini, and what one request sets reaches no other
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$host = new ThreadHost(['slock.dsn' => (string) env('SLOCK_TEST_DSN'), 'slock.prefix' => Backend::prefix()]);
$thread = $host->thread();
$changed = $thread->run('ini_set("slock.prefix", ini_get("slock.prefix") . "other:"); $lock = new SLock(); $lock->lock("a"); say("held"); hear();');
$changed->expect('held');
$plain = '$lock = new SLock(); $lock->lock("a", 0); say("held"); hear();';
$other = $host->thread()->run($plain);
$other->expect('held');
held('a', 'other:a');
foreach ([$changed, $other] as $request) {
    $request->send();
    $request->expect('request ended');
}
freed('a', 'other:a');

$next = $thread->run($plain);
$next->expect('held');
held('a');
$next->send();
$host->shutDown();

// PHP applies php.ini again on each new thread, outside any request. A bad value is reported once, and locks nothing.
$log = Scratch::file('errors.log');
$host = new ThreadHost(['slock.timeout' => 'soon', 'display_errors' => '0', 'log_errors' => '1', 'error_log' => $log]);
foreach ([$host->thread(), $host->thread()] as $thread) {
    contains('slock.timeout', $thread->run('try { new_lock(); } catch (ValueError $error) { say($error->getMessage()); }')->read());
}
$host->shutDown();
same(1, substr_count(file_get_contents($log), 'slock.timeout'), 'warnings');
done();
--EXPECT--
ok
