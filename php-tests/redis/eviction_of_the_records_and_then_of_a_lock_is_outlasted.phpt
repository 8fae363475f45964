--TEST--
A hold that outlives its record gets a new one, even if its lease is not renewed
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
$holders = ['renewed' => new Peer(['ttl' => 60]), 'fixed' => new Peer(['ttl' => 60, 'renew' => false]), 'limited' => new Peer(['ttl' => 60, 'maxHold' => 50])];
foreach ($holders as $name => $holder) {
    $holder->lock($name, PATIENCE);
    $holder->lockShared("{$name} read");
}
evict($redis, STATE);
free('a name that waits out the grace period');
foreach ($holders as $name => $holder) {
    evict($redis, key_of($name), key_of("{$name} read"));
    held($name, "{$name} read");
    same([true, true], [$holder->release($name), $holder->release("{$name} read")], $name);
    free($name, "{$name} read");
}
done();
--EXPECT--
ok
