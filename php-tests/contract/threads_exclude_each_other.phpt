--TEST--
Threads of one process exclude each other, wait for each other and can't release each other's holds
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$host = new ThreadHost();
[$first, $second] = [$host->thread()->peer(), $host->thread()->peer()];
$first->lock('a');
held('a');
same(false, $second->tryLock('a'));
same(false, $second->release('a'));
$second->releaseAll();
throws(\SLock\TimeoutException::class, fn() => $second->lock('a', 0.05));
same(true, $first->holds('a'));

$second->begin('lock', 'a', PATIENCE);
Backend::awaitWaiter('a', $host->pid);
check(!$second->speaks(), 'the second thread waits');
same(true, $first->release('a'));
same('a', $second->result());

// Nor does the end of one thread's request touch the holds of another.
$first->finish();
$host->thread()->run('$lock = new_lock(); $lock->lock("b");')->expect('request ended');
held('a');
same(true, $second->release('a'));
$second->finish();
$host->shutDown();
done();
--EXPECT--
ok
