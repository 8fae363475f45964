--TEST--
onLost is not interrupted by itself, and hears nothing of the names that lockAll is still taking
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

[$depth, $deepest, $calls] = [0, 0, 0];
$lock = new_lock(maxHold: LEASE, onLost: static function () use (&$depth, &$deepest, &$calls): void {
    $deepest = max($deepest, ++$depth);
    usleep(3000);
    [$depth, $calls] = [$depth - 1, $calls + 1];
});
$other = new_lock();
$other->lock('last');
$other->detach('last', LEASE + 0.3);
$lock->lockAll([...range(1, 29), 'last']);
same(0, $calls);
until('each loss is told', static function () use (&$calls): bool {
    return $calls === 30;
});
same(1, $deepest);
error_log_of($lock->clean(...));
done();
--EXPECT--
ok
