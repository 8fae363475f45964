--TEST--
A writer without pub/sub that has missed a new epoch can still demote its hold, and lets a reader in
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_cache([NO_CHANNELS]);
[$writer, $reader] = [new Peer(['ttl' => 60]), new Peer(['ttl' => 60])];
$writer->lock('a', PATIENCE);
evict($redis, STATE);
free('a name that waits out the grace period');
$reader->queue('lockShared', 'a', PATIENCE);
$writer->demote('a');
same(['a', true, true], [$reader->result(), $writer->release('a'), $reader->release('a')]);
free('a');
done();
--EXPECT--
ok
