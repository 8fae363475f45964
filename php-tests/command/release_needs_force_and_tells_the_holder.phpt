--TEST--
slock release ends another's hold only with --force
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$lock = new \SLock();
$lock->lock('-job');
contains('--force', ends_with(2, slock('release', '--', '-job')));
same(true, $lock->holds('-job'));
same('{"mutex":"-job","released":true}' . "\n", ends_with(0, slock('release', '--force', '--json', '--', '-job')));
throws(\SLock\LostException::class, fn() => $lock->release('-job'));
contains('not held', ends_with(1, slock('release', '--force', '--', '-job')));
done();
--EXPECT--
ok
