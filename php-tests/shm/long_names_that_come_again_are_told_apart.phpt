--TEST--
A worker that remembers long names confuses none that differ only in the middle or in the prefix
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$names = array_map(fn($middle) => str_pad($middle, 300, 'x', STR_PAD_BOTH), ['a', 'b']);
$locks = ['p:' => new_lock(prefix: 'p:'), 'q:' => new_lock(prefix: 'q:')];
$other = new Peer(['prefix' => '']);
$held = fn() => array_column($other->locks(), 'mutex');
// The fast path opens after some dozens of locks.
for ($round = 0; $round < 30; $round++) {
    foreach ($locks as $prefix => $lock) {
        foreach ([0, 0, 1, 1, 0] as $which) {
            $lock->lock($names[$which]);
            same([$prefix . $names[$which]], $held());
            if ($round % 2) {
                same(false, $lock->release($names[1 - $which]));
            }
            same(true, $lock->release($names[$which]));
            same([], $held());
        }
    }
}

// The same identity, with a name that is over the limit.
$longest = str_repeat('y', 4096);
$locks['p:']->synchronized($longest, fn() => null);
$bare = new_lock(prefix: '');
$bare->synchronized('a', fn() => null);
throws(\ValueError::class, fn() => $bare->lock("p:{$longest}"), '4096');
done();
--EXPECT--
ok
