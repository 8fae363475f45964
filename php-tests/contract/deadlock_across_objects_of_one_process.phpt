--TEST--
A cycle is found though each process holds through one object and waits through another
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('cycles'), Backend::name() . ' does not promise to detect cycles');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

$holder = new_lock();
$holder->lock('a');
$child = new Child('$holder = new_lock(); say($holder->lock("b")); say(briefly(new_lock())->lock("a", 20));');
$child->expect('b');
Backend::awaitWaiter('a', $child->pid);
$deadlock = throws(DeadlockException::class, fn() => briefly(new_lock())->lock('b'));
same(['b', 'a'], $deadlock->cycle);
$holder->clean();
same("a\n", $child->finish());
done();
--EXPECT--
ok
