--TEST--
A holder that opens and closes the table's file keeps its locks
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$lock = new_lock();
$lock->lock('a');
fclose(fopen($path, 'r+'));
held('a');
done();
--EXPECT--
ok
