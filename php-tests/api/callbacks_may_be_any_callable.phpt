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
    public ?Peer $holder = null;

    public function __call(string $method, array $arguments): string
    {
        $this->count();

        return $method;
    }

    public function privately(): SLock
    {
        return new SLock(prefix: Backend::prefix(), sleep: [$this, 'hidden']);
    }

    private function hidden(float $seconds): void
    {
        check($seconds > 0, 'there is time to sleep');
        $this->count();
    }

    private function count(): void
    {
        if (++$this->calls === 2) {
            $this->holder?->release('a');
        }
    }
}

$peer = new Peer();
$peer->lock('a');
$scheduler = new Scheduler();
$scheduler->holder = $peer;
foreach ([new_lock(sleep: [$scheduler, 'magic']), $scheduler->privately()] as $lock) {
    $scheduler->calls = 0;
    same(true, $lock->release($lock->lock('a', PATIENCE)));
    between(2, INF, $scheduler->calls, 'sleeps');
    $peer->lock('a');
}
same('magic', $lock->synchronized('b', [$scheduler, 'magic']));
throws(TimeoutException::class, fn() => $lock->synchronized('a', [$scheduler, 'unused'], 0));

$orphan = new_lock(sleep: [new Scheduler(), 'magic']);
throws(TimeoutException::class, fn() => $orphan->lock('a', 0.02));
done();
--EXPECT--
ok
