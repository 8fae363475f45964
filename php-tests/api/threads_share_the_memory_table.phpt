--TEST--
The threads of one process share memory://, and another process has its own
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$host = new ThreadHost();
$holder = $host->thread();
[$first, $second] = [$holder->peer(dsn: 'memory://'), $host->thread()->peer(dsn: 'memory://')];
$first->lock('a');
same(false, $second->tryLock('a'));
same('elsewhere', new_lock(dsn: 'memory://')->synchronized('a', fn() => 'elsewhere', 0));

// The table outlasts the thread that made it.
$second->lock('b');
$first->finish();
$holder->end();
same(true, $second->tryLock('a'));
same(true, $second->release('b'));
$second->finish();
$host->shutDown();
done();
--EXPECT--
ok
