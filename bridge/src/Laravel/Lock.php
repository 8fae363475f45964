<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\Lock as BaseLock;
use Illuminate\Contracts\Cache\LockTimeoutException;
use Illuminate\Contracts\Cache\Store;
use SLock\Bridge\Hold;
use SLock\Bridge\Settings;

/**
 * A Laravel lock. While only this object can release it, it is an ordinary hold: renewed, and freed by a fatal error.
 * Once its owner is known outside, or the object is dropped unreleased, it is left to the back end for its seconds.
 */
final class Lock extends BaseLock
{
    private readonly Hold $hold;
    private readonly Receipt $receipt;

    /** The hold is this process's, not left to the back end. */
    private bool $attached = false;

    /** The lock was taken for a callback, and ends with it even if that calls exit. */
    private bool $scoped = false;

    private bool $ownerKnown;

    /** @internal Use SLockStore::lock(). */
    public function __construct(Settings $settings, Store $receipts, string|int $name, int|float|string|null $seconds, string|int|null $owner)
    {
        parent::__construct((string) $name, (int) ceil((float) $seconds), (string) ($owner ?? bin2hex(random_bytes(8))));
        $this->ownerKnown = $owner !== null;
        $this->hold = new Hold($settings, $this->name, self::lifetime($this->seconds));
        $this->receipt = new Receipt($receipts, $this->hold);
    }

    public function acquire(): bool
    {
        return $this->take(0.0);
    }

    public function get(mixed $callback = null): mixed
    {
        return $this->acquire() ? $this->run($callback) : false;
    }

    /** @param int|float $seconds */
    public function block(mixed $seconds, mixed $callback = null): mixed
    {
        return $this->take((float) $seconds) ? $this->run($callback) : throw new LockTimeoutException();
    }

    public function release(): bool
    {
        if (!$this->attached) {
            return $this->receipt->redeem($this->owner, $this->hold->release(...));
        }
        $this->attached = false;

        return $this->hold->release();
    }

    public function forceRelease(): void
    {
        $this->receipt->forget();
        $this->hold->locker->forceRelease($this->name);
        if ($this->attached) {
            $this->release();
        }
    }

    /**
     * Restarts the lock's time. False if the lock is not this owner's.
     *
     * @param int|float|null $seconds
     */
    public function refresh(mixed $seconds = null): bool
    {
        $restart = fn(): bool => $this->hold->restart(self::lifetime((float) ($seconds ?? $this->seconds)));
        if ($this->attached) {
            return $this->hold->stands() && $restart();
        }

        return $this->receipt->redeem($this->owner, fn(): bool => $restart() && $this->receipt->issue($this->owner));
    }

    public function owner(): string
    {
        $this->ownerKnown = true;
        $this->detach();

        return $this->owner;
    }

    public function __destruct()
    {
        if (!$this->scoped && !$this->hold->overdue()) {
            $this->detach();
        }
    }

    /**
     * @return ?string Null if the name is free, and '' if its holder has told nobody its owner.
     * @mago-expect analysis:incompatible-return-type Laravel's own locks return null too.
     */
    protected function getCurrentOwner(): ?string
    {
        if ($this->attached && $this->hold->stands()) {
            return $this->owner;
        }
        if ($this->hold->locker->inspect($this->name) === null) {
            return null;
        }
        $owner = $this->receipt->owner();

        return $owner !== null && $this->receipt->redeem($owner, fn(): bool => $this->receipt->issue($owner)) ? $owner : '';
    }

    private function take(float $timeout): bool
    {
        if (!$this->hold->take($timeout)) {
            return false;
        }
        $this->attached = true;
        if ($this->ownerKnown) {
            $this->detach();
        }

        return true;
    }

    private function run(mixed $callback): mixed
    {
        if (!is_callable($callback)) {
            return true;
        }
        $this->scoped = true;
        try {
            return $callback();
        } finally {
            $this->scoped = false;
            $this->release();
        }
    }

    private function detach(): void
    {
        if ($this->attached) {
            $this->attached = false;
            $this->receipt->issue($this->owner);
        }
    }

    /** To Laravel, 0 seconds is for ever. */
    private static function lifetime(int|float $seconds): float
    {
        return $seconds > 0 ? (float) $seconds : Hold::LONGEST;
    }
}
