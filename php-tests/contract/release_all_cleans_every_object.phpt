--TEST--
releaseAll() cleans every object of this process, which stay usable
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$first = new_lock();
$second = new_lock(reentrant: true);
$peer = new Peer();
$first->lock('a');
$second->lock('b');
$second->lock('b');
$peer->lock('theirs');
SLock::releaseAll();
free('a', 'b');
held('theirs');
same(false, $second->release('b'));
same('b', $first->lock('b'));
done();
--EXPECT--
ok
