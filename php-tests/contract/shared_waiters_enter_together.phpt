--TEST--
All readers that wait for a writer get in when it leaves
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('shared');
$lock = new_lock();
same(true, $lock->tryLockShared('other'));
$lock->lock('a');
$readers = array_map(fn() => (new Peer())->queue('lockShared', 'a', 20), range(1, 3));
$lock->release('a');
same(['a', 'a', 'a'], array_map(fn($reader) => $reader->result(), $readers));
held('a');
done();
--EXPECT--
ok
