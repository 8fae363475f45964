--TEST--
A cycle through one of several readers is detected
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('cycles'), Backend::name() . ' does not promise to detect cycles');
--FILE--
<?php

namespace SLock\Testing;

use SLock\DeadlockException;

require __DIR__ . '/../support/autoload.php';

[$bystander, $reader, $writer] = [new Peer(), new Peer(), new Peer()];
$bystander->lockShared('doc');
$reader->lockShared('doc');
$writer->lock('index');
$reader->queue('lockShared', 'index', 20);
same(['doc', 'index'], throws(DeadlockException::class, fn() => $writer->lock('doc'))->cycle);
$writer->clean();
same('index', $reader->result());
done();
--EXPECT--
ok
