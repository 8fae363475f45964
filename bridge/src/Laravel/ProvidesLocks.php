<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Cache\Store;

/**
 * The methods of a cache store that are about locks. Nothing is checked or opened before the first lock, so values work
 * where the extension is missing.
 *
 * @internal
 * @require-implements Store
 */
trait ProvidesLocks
{
    private Options $slockOptions;
    private ?Locks $slockLocks = null;

    /**
     * @param string|int $name
     * @param int|float|numeric-string|null $seconds
     * @param string|int|null $owner
     */
    public function lock(mixed $name, mixed $seconds = 0, mixed $owner = null): Lock
    {
        $seconds = \is_int($seconds) ? $seconds : (int) ceil((float) $seconds);

        return new Lock($this->slockLocks(), (string) $name, $seconds, $owner === null || Funnel::isCaller() ? null : (string) $owner);
    }

    /**
     * @param string|int $name
     * @param string|int $owner
     */
    public function restoreLock(mixed $name, mixed $owner): Lock
    {
        return $this->lock($name, 0, $owner);
    }

    public function flushLocks(): bool
    {
        $this->slockLocks()->flush();

        return true;
    }

    /** Flushing the locks never touches a value. */
    public function hasSeparateLockStore(): bool
    {
        return true;
    }

    /** Packages for multi-tenancy change a store's prefix while it is in use, and its locks follow. */
    public function slockLocks(): Locks
    {
        $prefix = $this->getPrefix() ?: '';
        if ($this->slockLocks === null || $this->slockLocks->storePrefix !== $prefix) {
            $this->slockLocks = new Locks($this, $prefix, $this->slockOptions);
        }

        return $this->slockLocks;
    }
}
