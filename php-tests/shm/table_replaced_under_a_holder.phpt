--TEST--
A table replaced by another, or by a copy, lets in no second holder
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$spare = Backend::freshTable();
(new Child('briefly(new_lock())->lock("other");'))->finish();
foreach (['another', 'copy'] as $replacement) {
    $path = Backend::freshTable();
    $holder = new Peer();
    $holder->lock('a');
    copy($replacement === 'copy' ? $path : $spare, "{$path}.new");
    rename("{$path}.new", $path);
    $newcomer = new Peer();
    throws(BackendException::class, fn() => $newcomer->tryLock('a'), $path);
    same(true, $holder->release('a'));
    $holder->finish();
    same('a', $newcomer->lock('a'));
}
done();
--EXPECT--
ok
