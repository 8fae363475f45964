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
    $lock = new_lock(ttl: 0.5);
    $lock->lock('a');
    if (pcntl_fork() === 0) {
        say(getmypid());
        $lock->lock('a');
        usleep(700_000);
        say(json_encode($lock->holds('a')));
        hear();
        exit();
    }
    hear();
    $lock->release('a');
    PHP);
Backend::awaitWaiter('a', (int) $parent->read());
$parent->send();
same(0, $parent->wait());
$parent->expect('true');
held('a');
same('', $parent->finish());
// Sooner than the lease would end it.
until('a is free', fn() => Peer::canTake('a'), 0.25);
done();
--EXPECT--
ok
