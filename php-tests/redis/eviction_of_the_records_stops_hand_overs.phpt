--TEST--
Nobody is handed a lock while the records may lack one of its holders
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_cache();
[$leaving, $staying, $waiter] = [new Peer(['ttl' => 60]), new Peer(['ttl' => 60]), new Peer(['ttl' => 60])];
$staying->lockShared('read', PATIENCE);
$leaving->lockShared('read');
$waiter->queue('lock', 'read', PATIENCE);
evict($redis, STATE);
// Like a renewal, this gives one of the readers a new record.
$leaving->remaining('read');
evict($redis, key_of('read'));
$leaving->release('read');
same(false, $waiter->speaks(1.2), 'the writer got in beside a reader');
same([true, 'read'], [$staying->release('read'), $waiter->result()]);

foreach (range(1, 3) as $name) {
    $staying->lock($name);
    $waiter->queue('lockShared', $name, PATIENCE);
    evict($redis, STATE);
    $staying->demote($name);
    same([$name, true, true], [$waiter->result(), $staying->release($name), $waiter->release($name)], 'after demote()');
    free($name);
}
$waiter->release('read');
done();
--EXPECT--
ok
