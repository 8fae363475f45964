--TEST--
Locking an existing file neither empties nor removes it
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$file = Scratch::file('data.csv', 'rows');
$lock = new SLock('flock://' . dirname($file));
$lock->release($lock->lock('data.csv'));
same('rows', file_get_contents($file));
done();
--EXPECT--
ok
