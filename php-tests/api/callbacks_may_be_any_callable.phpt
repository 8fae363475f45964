--TEST--
$sleep and the callback may be private or magic methods, and outlive the caller's reference
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

final class Scheduler
{
    public int $calls = 0;

    public function __call(string $method, array $arguments): string
    {
        $this->calls++;

        return $method;
    }

    public function privately(): SLock
    {
        return new SLock(prefix: Backend::prefix(), sleep: [$this, 'hidden']);
    }

    private function hidden(float $seconds): void
    {
        $this->calls += (int) ($seconds > 0);
    }
}

$peer = new Peer();
$peer->lock('a');
$scheduler = new Scheduler();
foreach ([new_lock(sleep: [$scheduler, 'magic']), $scheduler->privately()] as $lock) {
    $scheduler->calls = 0;
    throws(TimeoutException::class, fn() => $lock->lock('a', 0.3));
    between(2, INF, $scheduler->calls, 'sleeps');
}
same('magic', $lock->synchronized('b', [$scheduler, 'magic']));
throws(TimeoutException::class, fn() => $lock->synchronized('a', [$scheduler, 'unused'], 0));

$orphan = new_lock(sleep: [new Scheduler(), 'magic']);
throws(TimeoutException::class, fn() => $orphan->lock('a', 0.02));
done();
--EXPECT--
ok
