--TEST--
A holder that sleeps or computes for several leases keeps its locks
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    $lock = new_lock(ttl: 0.5);
    $lock->lockAll(['a', 'b']);
    say('locked');
    usleep(800_000);
    for ($end = now() + 0.8; now() < $end;);
    say('worked');
    hear();
    say(json_encode([$lock->holds('a'), $lock->release('a'), $lock->release('b')]));
    PHP);
$child->expect('locked');
while (!$child->speaks(0.1)) {
    held('a', 'b');
}
same("worked\n[true,true,true]\n", $child->finish());
done();
--EXPECT--
ok
