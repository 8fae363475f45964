--TEST--
A lock file deleted between holds is made anew, and still excludes
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
Backend::choose('flock', "flock://{$dir}");
$lock = new_lock();
$lock->release($lock->lock('a'));
unlink("{$dir}/" . Backend::prefix() . 'a');
$peer = new Peer();
$peer->lock('a');
same(false, $lock->tryLock('a'));
done();
--EXPECT--
ok
