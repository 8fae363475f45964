--TEST--
While a deleted table has holders, nobody starts a second one
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
[$holder, $attached] = [new Peer(), new Peer()];
$holder->lock('a');
same(false, $attached->tryLock('a'));
unlink($path);
$newcomer = new Peer();
throws(BackendException::class, fn() => $newcomer->tryLock('a'), $path);
same(false, Damage::letsIn($attached, 'a'));
same(true, $holder->release('a'));

$holder->finish();
$attached->finish();
same('a', $newcomer->lock('a'));
held('a');
done();
--EXPECT--
ok
