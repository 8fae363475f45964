--TEST--
One fiber's wait does not make another fiber's hold part of a cycle
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$peer = new Peer();
$peer->lock('b');
$lock = new_lock(sleep: Loop::sleep(...), timeout: 20);
Loop::run(
    function () use ($lock, $peer) {
        $lock->lock('a');
        $peer->queue('lock', 'a', 20);
        Loop::sleep(0.4);
        $lock->release('a');
        same('a', $peer->result());
        $peer->clean();
    },
    fn() => same('b', $lock->lock('b')),
);
done();
--EXPECT--
ok
