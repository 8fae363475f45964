--TEST--
A forked child locks through the inherited object, waits for its parent, and keeps its holds alive
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$parent = new Child(<<<'PHP'
    $lock = new_lock(ttl: (float) $argv[1]);
    $lock->lock('a');
    if (pcntl_fork() === 0) {
        say(getmypid());
        $lock->lock('a');
        usleep((int) (1.2e6 * $argv[1]));
        say(json_encode($lock->holds('a')));
        hear();
        exit();
    }
    hear();
    $lock->release('a');
    PHP, [Backend::renewedLease()]);
Backend::awaitWaiter('a', (int) $parent->read());
$parent->send();
same(0, $parent->wait());
$parent->expect('true');
held('a');
same('', $parent->finish());
// Sooner than the lease would end it.
takes(0, 0.25, fn() => until('a is free', fn() => Peer::canTake('a')));
done();
--EXPECT--
ok
