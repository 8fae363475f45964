--TEST--
A missing folder is made, and one that a user cannot write is an error that names it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir() . '/deep/two words';
Backend::choose('flock', 'flock://' . str_replace(' ', '%20', $dir));
umask(0o022);
$lock = new_lock();
$lock->lock('a');
same(true, is_dir($dir));
$outsider = new Peer(wrapper: Process::asUser('nobody'));
throws(BackendException::class, fn() => $outsider->tryLock('b'), $dir);
done();
--EXPECT--
ok
