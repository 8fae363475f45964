<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\Hold;
use SLock\DeadlockException;
use SLock\TimeoutException;
use SLock\UnsupportedException;
use Symfony\Component\Lock\Exception\LockExpiredException;

/**
 * Read and write locks that can be promoted and demoted, which SLock's own holds cannot.
 *
 * A conversion lets go of the name and takes it again, all the while holding a gate. A writer that gets the
 * name looks at the gate, and gives the name back unused if it is shut. So no write falls between the two holds.
 *
 * @internal
 */
final class Modes
{
    /** Seconds allowed for a writer to see the gate and give the name back. */
    private const BACK_OFF = 0.05;

    /** The same when the read lock depends on it. */
    private const RETURN = 10.0;

    public function __construct(
        private readonly Hold $hold,
    ) {}

    public function take(bool $shared, float $timeout): bool
    {
        try {
            return $shared ? $this->hold->take($timeout, shared: true) : $this->write($timeout);
        } catch (UnsupportedException) {
            // Symfony's rule for a store without read locks.
            return $this->write($timeout);
        }
    }

    /** Changes the mode of a hold. If a promotion fails, the read lock is kept. */
    public function convert(bool $toShared, float $timeout): bool
    {
        if (!$this->canShare()) {
            return true;
        }
        try {
            // Of two readers that want to write, one must give way, or each would wait for the other.
            return $this->hold->locker->synchronized(
                $this->hold->companion(),
                fn(): bool => $this->swap($toShared, $timeout),
                $toShared ? null : self::BACK_OFF,
            );
        } catch (TimeoutException|DeadlockException) {
            return false;
        }
    }

    private function swap(bool $toShared, float $timeout): bool
    {
        if (!$this->hold->release()) {
            return false;
        }
        if (!$toShared && $this->hold->take(max($timeout, self::BACK_OFF))) {
            return true;
        }
        if (!$this->hold->take(self::RETURN, shared: true)) {
            throw new LockExpiredException('The lock was lost while changing mode, to a writer that does not use this store.');
        }

        return $toShared;
    }

    private function write(float $timeout): bool
    {
        $locker = $this->hold->locker;
        $gate = $this->hold->companion();
        while ($this->hold->take($timeout)) {
            $open = false;
            try {
                $open = ($locker->inspect($gate)['mode'] ?? null) !== 'exclusive';
            } finally {
                if (!$open) {
                    $this->hold->release();
                }
            }
            if ($open || $timeout <= 0) {
                return $open;
            }
            $locker->release($locker->lockShared($gate, $timeout));
        }

        return false;
    }

    /** Where it cannot, every hold is exclusive and serves both modes. */
    private function canShare(): bool
    {
        $gate = $this->hold->companion();
        try {
            $this->hold->locker->tryLockShared($gate);
        } catch (UnsupportedException) {
            return false;
        }
        $this->hold->locker->release($gate);

        return true;
    }
}
