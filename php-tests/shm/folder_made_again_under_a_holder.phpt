--TEST--
While a table has holders, nobody starts a second one in a new folder of the same path
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$folder = Scratch::table();
mkdir($folder);
ini_set('slock.dsn', "shm://{$folder}/table");
$holder = new Peer();
$holder->lock('a');
array_map(unlink(...), glob("{$folder}/*"));
rmdir($folder);
mkdir($folder);
$newcomer = new Peer();
throws(BackendException::class, fn() => $newcomer->tryLock('a'), "{$folder}/table", 'deleted');
same(true, $holder->release('a'));

$holder->finish();
same('a', $newcomer->lock('a'));
held('a');
done();
--EXPECT--
ok
