--TEST--
Nodes that restart one after another do not stop a set whose nodes all answer
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock();
$lock = new_lock(ttl: 600);
works($lock);
foreach ($nodes as $node) {
    $node->restart();
    same([true, true], [$lock->tryLock('a'), $lock->release('a')]);
    free('a');
}
done();
--EXPECT--
ok
