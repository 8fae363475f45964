<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\Lock as BaseLock;
use Illuminate\Contracts\Cache\LockTimeoutException;
use SLock\Bridge\Extension;
use SLock\DeadlockException;
use SLock\TimeoutException;

/**
 * A Laravel lock. While only this object can release it, it is an ordinary hold: renewed, and freed when its process dies.
 * Once its owner is known outside, it is detached with the owner as its token, so that any process can end it.
 */
final class Lock extends BaseLock
{
    /** The owner, once somebody has passed it in or asked for it. */
    private ?string $knownOwner;

    private ?Holder $holder = null;

    /**
     * The parent's constructor is left out, because it makes up an owner that most locks never need.
     *
     * @internal Use Cache::lock().
     */
    public function __construct(
        private readonly Locks $locks,
        string $name,
        int $seconds,
        ?string $owner,
    ) {
        $this->name = $name;
        $this->seconds = $seconds;
        $this->knownOwner = $owner;
    }

    public function acquire(): bool
    {
        return $this->take(0.0);
    }

    /** @internal Like acquire(), but the lock ends with this object instead of lasting for its seconds. */
    public function acquireScoped(): bool
    {
        return $this->take(0.0, scoped: true);
    }

    public function get(mixed $callback = null): mixed
    {
        if ($callback === null || !is_callable($callback)) {
            return $this->take(0.0);
        }

        return $this->take(0.0, scoped: true) ? $this->run($callback) : false;
    }

    /** @param int|float $seconds */
    public function block(mixed $seconds, mixed $callback = null): mixed
    {
        $callback = $callback !== null && is_callable($callback) ? $callback : null;
        try {
            $taken = $this->take((float) $seconds, $callback !== null);
        } catch (TimeoutException|DeadlockException $cause) {
            // The cause names the holder, and tells a full queue or a deadlock from a wait that ran out.
            throw new LockTimeoutException(previous: $cause);
        }
        if (!$taken) {
            throw new LockTimeoutException();
        }

        return $callback === null ? true : $this->run($callback);
    }

    public function release(): bool
    {
        $holder = $this->holder;
        $this->holder = null;
        if ($holder === null || $holder->attached === null) {
            $holder?->forget();

            return $this->knownOwner !== null && $this->locks->release($this->name, $this->knownOwner);
        }

        return $this->locks->holders->releaseAttached($holder);
    }

    public function forceRelease(): void
    {
        if ($this->attachedHolder()?->releaseAttached() !== true) {
            $this->locks->forceRelease($this->name);
        }
    }

    /**
     * Restarts the lock's time. False if the lock is not this owner's.
     *
     * @param int|float|null $seconds
     */
    public function refresh(mixed $seconds = null): bool
    {
        $seconds = (int) ceil((float) ($seconds ?? $this->seconds));
        $holder = $this->attachedHolder();
        if ($holder === null) {
            return $this->knownOwner !== null && $this->locks->refresh($this->name, $this->knownOwner, $seconds);
        }
        $next = $this->locks->holders->restart($holder, self::lease($seconds));
        if ($next === null) {
            return false;
        }
        $next->deadline = microtime(true) + self::lease($seconds);
        $this->holder = $next;

        return true;
    }

    public function owner(): string
    {
        $owner = $this->knownOwner ?? $this->locks->newOwner();
        $holder = $this->attachedHolder();
        if ($holder !== null && $holder->laterToken !== null) {
            $holder->laterToken = Locks::token($owner);
        } elseif ($holder !== null) {
            // Renewal may have kept the lock past its seconds. They then start again.
            $left = $holder->deadline - microtime(true);
            $holder->handOver(Locks::token($owner), $left > 0 ? $left : self::lease($this->seconds));
        }

        return $this->knownOwner = $owner;
    }

    public function isLocked(): bool
    {
        return $this->locks->isLocked($this->name);
    }

    public function isOwnedByCurrentProcess(): bool
    {
        return $this->attachedHolder()?->holds($this->name) ?? ($this->knownOwner !== null && $this->isOwnedBy($this->knownOwner));
    }

    /** @param string|int|null $owner Null owns a free lock. */
    public function isOwnedBy(mixed $owner): bool
    {
        return $owner === null ? !$this->isLocked() : $this->locks->isOwnedBy($this->name, (string) $owner);
    }

    /** @internal The lease for Laravel's seconds. Its 0 means for ever, and gets the longest lease. */
    public static function lease(int $seconds): float
    {
        return $seconds > 0 && $seconds < Extension::LONGEST_LEASE ? (float) $seconds : Extension::LONGEST_LEASE;
    }

    /** @internal Who owns one of Laravel's own locks. Only another lock may ask. */
    public static function ownerOf(BaseLock $lock): ?string
    {
        /** @var string|false|null $owner */
        $owner = $lock->getCurrentOwner();

        return is_string($owner) ? $owner : null;
    }

    /**
     * @return ?string Null if the name is free. Another's owner is a secret, and reads as ''.
     * @mago-expect analysis:incompatible-return-type Laravel's own locks return null too.
     */
    protected function getCurrentOwner(): ?string
    {
        if ($this->isOwnedByCurrentProcess()) {
            return $this->owner();
        }

        return $this->isLocked() ? '' : null;
    }

    /**
     * @return bool False if the name is busy and there is no time to wait.
     * @throws TimeoutException|DeadlockException If a wait fails.
     */
    private function take(float $timeout, bool $scoped = false): bool
    {
        $lease = self::lease($this->seconds);
        $holder = $this->locks->explaining(fn(): ?Holder => $this->locks->holders->take($this->name, $lease, $timeout));
        if ($holder === null) {
            return false;
        }
        // An earlier hold of this object's has ended, or the name would have been busy.
        $this->holder?->forget();
        $this->holder = $holder;
        $holder->deadline = \microtime(true) + $lease;
        $holder->scoped = $scoped;
        if ($this->knownOwner !== null) {
            $holder->handOver(Locks::token($this->knownOwner), $lease);
        } elseif (\str_starts_with($this->name, UniqueJobs::PREFIX)) {
            $this->locks->holders->transactions?->dispatching($this->name, $holder);
        }

        return true;
    }

    /** Null unless this process holds the lock through this object. */
    private function attachedHolder(): ?Holder
    {
        return $this->holder?->attached === null ? null : $this->holder;
    }

    private function run(callable $callback): mixed
    {
        try {
            return $callback();
        } finally {
            $this->release();
        }
    }
}
