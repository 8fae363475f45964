--TEST--
This version and 0.3.0 share a table, whichever made it: locks, readers, leases, tokens and fences
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

skip_unless_old_release();
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;

require __DIR__ . '/support.php';

foreach ([[old_release(), []], [[], old_release()]] as $wrappers) {
    Backend::freshTable();
    $peers = array_map(fn($wrapper) => new Peer(wrapper: $wrapper), $wrappers);
    $fence = 0;
    // By the second round, each version is on its fast path.
    foreach ([1, 2] as $round) {
        foreach ([$peers, array_reverse($peers)] as $turn => [$one, $other]) {
            foreach ([1, 5, 6, 7, 8, 13, 70, 71, 72, 200, 4000] as $length) {
                $name = str_pad("{$round}{$turn}", $length + 1, 'x');
                $one->lock($name);
                same([false, $name], [$other->tryLock($name), $other->locks()[0]['mutex']]);
                same($one->pid, $other->inspect($name)['holders'][0]['pid']);
                [$last, $fence] = [$fence, $one->fence($name)];
                check($fence > $last, 'the fence rises');
                $token = $one->detach($name, 60);
                same([false, true, false], [$other->tryLock($name), $other->adopt($name, $token), $one->adopt($name, $token)]);
                same([false, true], [$one->tryLock($name), $other->release($name)]);
            }
            same([true, true, false], [$one->tryLockShared('r', 2), $other->tryLockShared('r', 2), (new Peer())->tryLockShared('r', 2)]);
            same([true, false], [$one->release('r'), $one->tryLock('r')]);
            same([true, false], [$one->forceRelease('r'), $other->holds('r')]);
            throws(LostException::class, fn() => $other->release('r'));
        }
    }
    $peers[0]->lock('killed');
    $peers[1]->queue('lock', 'killed');
    $peers[0]->kill();
    same('killed', takes(0, 1, $peers[1]->result(...)));
}
done();
--EXPECT--
ok
