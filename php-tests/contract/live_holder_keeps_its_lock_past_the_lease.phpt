--TEST--
A holder that sleeps or computes for longer than a lease keeps its locks
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    $lock = new_lock(ttl: (float) $argv[1]);
    $lock->lockAll(['a', 'b']);
    say('locked');
    usleep((int) (1.1e6 * $argv[1]));
    for ($end = now() + 1.1 * $argv[1]; now() < $end;);
    say('worked');
    hear();
    say(json_encode([$lock->holds('a'), $lock->release('a'), $lock->release('b')]));
    PHP, [Backend::renewedLease()]);
$child->expect('locked');
while (!$child->speaks(0.1)) {
    held('a', 'b');
}
same("worked\n[true,true,true]\n", $child->finish());
done();
--EXPECT--
ok
