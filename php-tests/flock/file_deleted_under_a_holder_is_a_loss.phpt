--TEST--
A holder whose file was deleted and locked by another is told
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
Backend::choose('flock', "flock://{$dir}");
$lock = new_lock();
$lock->lock('a');
unlink("{$dir}/" . Backend::prefix() . 'a');
$peer = new Peer();
$peer->lock('a');
same(false, $lock->holds('a'));
throws(LostException::class, fn() => $lock->release('a'));
same(true, $peer->release('a'));
done();
--EXPECT--
ok
