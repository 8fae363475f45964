--TEST--
A deleted table's holder keeps the other version out, and an idle worker doesn't
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

skip_unless_old_release();
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support.php';

foreach (['old holder', 'new holder'] as $case) {
    $path = Backend::freshTable();
    [$old, $new] = [new Peer(wrapper: old_release()), busy_worker()];
    [$holder, $newcomer] = $case === 'old holder' ? [$old, $new] : [$new, $old];
    $holder->lock('a');
    unlink($path);
    // For a moment the newcomer still sees the holder in the deleted table.
    until('the newcomer is refused', function () use ($newcomer): bool {
        $outcome = Damage::outcome(fn() => $newcomer->tryLock('a'));
        check($outcome !== true, 'the name has one holder');

        return $outcome instanceof BackendException;
    });
    throws(BackendException::class, fn() => $newcomer->lock('a', 0.7), 'deleted');
    same(true, $holder->release('a'), $case);
    same('a', takes(0, 2, fn() => $newcomer->lock('a')), $case);
    same(false, $holder->tryLock('a'), $case);
}
done();
--EXPECT--
ok
