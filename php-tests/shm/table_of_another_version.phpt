--TEST--
A table of another format is refused while it is in use, and replaced afterwards
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$holder = new Peer();
$holder->lock('a');
// Every format has its number in the second 64-bit word.
$file = fopen($path, 'r+');
fseek($file, 8);
fwrite($file, pack('P', 9999));
fclose($file);

$newcomer = new Peer();
throws(BackendException::class, fn() => $newcomer->tryLock('a'), $path, 'version');
$holder->kill();
same('a', $newcomer->lock('a'));
held('a');
done();
--EXPECT--
ok
