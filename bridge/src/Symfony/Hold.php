<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\Extension;
use SLock\DeadlockException;
use SLock\LostException;
use SLock\TimeoutException;

/**
 * One Key's hold on one name, and the lifetime that the application gave it.
 *
 * Each has a locker of its own, so that two in one process exclude each other.
 *
 * @internal
 */
final class Hold
{
    /** How long a hold lasts if its process is killed while it passes from one locker to the next. */
    private const HANDOVER = 5.0;

    public \SLock $locker;

    /** When the lifetime ends, as Unix time. */
    private float $deadline = 0.0;

    public function __construct(
        public readonly Settings $settings,
        public readonly string $name,
        private float $lifetime,
        private readonly ?int $weight,
    ) {
        $this->locker = $settings->locker(self::lease($lifetime), $weight);
    }

    /** False if the name stays busy for $timeout seconds, or would for ever. $limit is that of lockShared(). */
    public function take(float $timeout, bool $shared = false, ?int $limit = null): bool
    {
        try {
            if ($timeout <= 0) {
                $taken = $shared ? $this->locker->tryLockShared($this->name, $limit) : $this->locker->tryLock($this->name);
            } else {
                $shared ? $this->locker->lockShared($this->name, $timeout, $limit) : $this->locker->lock($this->name, $timeout);
                $taken = true;
            }
        } catch (TimeoutException|DeadlockException) {
            return false;
        }
        if ($taken) {
            $this->deadline = microtime(true) + $this->lifetime;
        }

        return $taken;
    }

    /** Asks the back end whether the hold is still valid. */
    public function isValid(): bool
    {
        return $this->locker->holds($this->name);
    }

    /** Starts a new lifetime. Only a hold that ends with its lifetime needs the back end for that, and gives false if it is gone. */
    public function restart(float $lifetime): bool
    {
        $this->lifetime = $lifetime;
        $this->deadline = microtime(true) + $lifetime;
        if ($this->settings->renew) {
            return true;
        }
        // The lifetime is the locker's maxHold, which nothing extends. So the hold passes to a new locker.
        $next = $this->settings->locker(self::lease($lifetime), $this->weight);
        try {
            $token = $this->locker->detach($this->name, self::HANDOVER);
        } catch (LostException) {
            return false;
        }
        $this->locker = $next;

        return $next->adopt($this->name, $token);
    }

    /** False if the hold was gone already. */
    public function release(): bool
    {
        try {
            return $this->locker->release($this->name);
        } catch (LostException) {
            return false;
        }
    }

    /** Gives the hold away, and goes on with a new locker. */
    public function giveUp(bool $shared): ReleasedHold
    {
        $released = new ReleasedHold($this->locker, $this->name, $shared);
        $this->locker = $this->settings->locker(self::lease($this->lifetime), $this->weight);

        return $released;
    }

    /** The reverse, with a new lifetime. False if that hold was gone. */
    public function takeOver(ReleasedHold $released): bool
    {
        if (!$released->locker->holds($this->name)) {
            $released->end();

            return false;
        }
        $this->locker = $released->locker;

        return $this->restart($this->lifetime);
    }

    /** Whether renewal has kept the hold past its lifetime. */
    public function overdue(): bool
    {
        return $this->deadline <= microtime(true);
    }

    /** Leaves the hold to the back end for the rest of its lifetime, or for a new one if it is overdue. False if it was gone. */
    public function detachAs(#[\SensitiveParameter] string $token): bool
    {
        try {
            $this->locker->detachAs($this->name, $token, self::lease($this->overdue() ? $this->lifetime : $this->deadline - microtime(true)));
        } catch (LostException) {
            return false;
        }

        return true;
    }

    /** The nearest lease that the extension accepts. */
    public static function lease(float $seconds): float
    {
        return min(max($seconds, Extension::SHORTEST_LEASE), Extension::LONGEST_LEASE);
    }
}
