--TEST--
A backlog of detached holds is refused before it crowds live locks out of the table
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
ini_set('slock.shm_size', '2M');
$lock = new \SLock();
$backlog = 0;
$detach = static function () use ($lock, &$backlog): void {
    for (;; $backlog++) {
        $lock->lock("job:{$backlog}");
        $lock->detachAs("job:{$backlog}", 'owner', 600);
    }
};
throws(\SLock\BackendException::class, $detach, 'detached holds', 'slock.shm_size');
same(3072, $backlog);
same(true, $lock->release("job:{$backlog}"), 'the refused hold is still its holder\'s');
$lock->lockAll(range(1, 400));
$lock->clean();

// Holds that end, in either way, make room again.
same(true, $lock->releaseDetached('job:0', 'owner'));
same(true, $lock->extendDetached('job:1', 'owner', 0.001));
until('the lease ends', static fn() => $lock->inspect('job:1') === null);
throws(\SLock\BackendException::class, $detach);
same(3074, $backlog);
done();
--EXPECT--
ok
