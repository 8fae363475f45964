<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\Lock as BaseLock;
use Illuminate\Contracts\Cache\LockTimeoutException;
use SLock\DeadlockException;
use SLock\LostException;
use SLock\TimeoutException;

/**
 * A Laravel lock. While only this object can release it, it is an ordinary hold: renewed, and freed when its process dies.
 * Once its owner is known outside, it is detached with the owner as its token, so that any process can end it.
 */
final class Lock extends BaseLock
{
    /** The longest lease, which stands for Laravel's "for ever". */
    private const YEAR = 365 * 86_400.0;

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
        if (!is_callable($callback)) {
            return $this->take(0.0);
        }

        return $this->take(0.0, scoped: true) ? $this->run($callback) : false;
    }

    /** @param int|float $seconds */
    public function block(mixed $seconds, mixed $callback = null): mixed
    {
        if (!is_callable($callback)) {
            return $this->take((float) $seconds) ?: throw new LockTimeoutException();
        }

        return $this->take((float) $seconds, scoped: true) ? $this->run($callback) : throw new LockTimeoutException();
    }

    public function release(): bool
    {
        $holder = $this->holder;
        $this->holder = null;
        if ($holder === null || $holder->attached === null) {
            $holder?->forgetDetached();

            return $this->knownOwner !== null && $this->locks->release($this->name, $this->knownOwner);
        }
        $holder->attached = null;
        try {
            $released = $holder->release($this->name);
        } catch (LostException) {
            $released = false;
        }
        $this->locks->recycle($holder);

        return $released;
    }

    public function forceRelease(): void
    {
        if ($this->attachedHolder() === null || !$this->release()) {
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
        $holder->deadline = microtime(true) + self::lease($seconds);
        if ($this->locks->renew) {
            return $holder->holds($this->name);
        }
        try {
            $holder->extend($this->name, self::lease($seconds));
        } catch (LostException) {
            return false;
        }

        return true;
    }

    public function owner(): string
    {
        $owner = $this->knownOwner ?? bin2hex(random_bytes(8));
        $holder = $this->attachedHolder();
        if ($holder !== null) {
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

    /** @internal The lease that stands for Laravel's seconds, of which 0 is for ever. */
    public static function lease(int $seconds): float
    {
        return $seconds > 0 && $seconds < self::YEAR ? (float) $seconds : self::YEAR;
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

    /** False if the name stays busy for $timeout seconds, or would for ever. */
    private function take(float $timeout, bool $scoped = false): bool
    {
        $lease = self::lease($this->seconds);
        $holder = $this->holder ?? $this->locks->holder($lease);
        try {
            if ($this->locks->formerTable !== null) {
                $timeout = $this->locks->formerTable->awaitFree($this->name, $timeout);
            }
            if ($timeout > 0) {
                $holder->lock($this->name, $timeout);
            } elseif (!$holder->tryLock($this->name)) {
                return false;
            }
        } catch (TimeoutException|DeadlockException) {
            return false;
        }
        $this->holder = $holder;
        $holder->attached = $this->name;
        $holder->deadline = microtime(true) + $lease;
        $holder->scoped = $scoped;
        if ($this->knownOwner !== null) {
            $holder->handOver(Locks::token($this->knownOwner), $lease);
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
