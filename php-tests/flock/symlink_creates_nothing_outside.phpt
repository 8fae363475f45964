--TEST--
A dangling symlink in the folder does not make a file elsewhere
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
$outside = Scratch::dir() . '/target';
symlink($outside, "{$dir}/a");
throws(BackendException::class, fn() => briefly(new SLock("flock://{$dir}"))->tryLock('a'), "{$dir}/a");
same(false, file_exists($outside));
done();
--EXPECT--
ok
