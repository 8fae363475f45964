<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\DeadlockException;
use SLock\TimeoutException;
use SLock\UnsupportedException;
use Symfony\Component\Lock\Exception\LockExpiredException;

/**
 * Promotion and demotion on the back ends that lack SLock::promote(), such as flock.
 *
 * A change of mode releases the name and takes it again, all the while holding a second lock, the gate. A writer that
 * gets the name looks at the gate, and gives the name back unused if it is held. So no write falls between the two holds.
 *
 * @internal
 */
final class Gate
{
    /** Seconds allowed for a writer to see the gate and give the name back. */
    private const BACK_OFF = 0.05;

    /** The same when the read lock depends on it. */
    private const RETURN = 10.0;

    private readonly string $name;

    public function __construct(
        private readonly Hold $hold,
    ) {
        // The spaces make flock remove the gate's file after use.
        $this->name = 'slock bridge ' . hash('xxh128', $hold->name);
    }

    /** Takes a write lock, but not while another Key is changing its mode. */
    public function write(float $timeout): bool
    {
        while ($this->hold->take($timeout)) {
            $open = false;
            try {
                $open = $this->isOpen() ?? true;
            } finally {
                if (!$open) {
                    $this->hold->release();
                }
            }
            if ($open || $timeout <= 0) {
                return $open;
            }
            $this->hold->locker->release($this->hold->locker->lockShared($this->name, $timeout));
        }

        return false;
    }

    /** If a promotion fails, the read lock is kept. */
    public function changeMode(bool $toShared, float $timeout): bool
    {
        if ($this->isOpen() === null) {
            // Every hold is exclusive here, and serves both modes.
            return true;
        }
        try {
            // Of two readers that want to write, one must give way, or each would wait for the other.
            return $this->hold->locker->synchronized($this->name, fn(): bool => $this->swap($toShared, $timeout), $toShared ? null : self::BACK_OFF);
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

    /** Null if the back end has no read locks, and so needs no gate. */
    private function isOpen(): ?bool
    {
        try {
            return $this->hold->locker->tryLockShared($this->name) && $this->hold->locker->release($this->name);
        } catch (UnsupportedException) {
            return null;
        }
    }
}
