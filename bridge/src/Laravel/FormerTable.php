<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use SLock\BackendException;
use SLock\Bridge\Extension;
use SLock\LostException;

/**
 * The host's table, in which a store without a DSN locked up to version 0.2.0, though Laravel had locked on Redis.
 *
 * Processes of those versions may still run, and look only here. So a lock on Redis has a mirror here: a shared hold, taken
 * before the lock. Their holds are exclusive, so a mirror and one of theirs exclude each other, and two mirrors don't.
 *
 * The mirror of a detached lock is detached too, and is left behind if the lock is released on another host. So such mirrors
 * are made only during a window after the upgrade, and end with it.
 *
 * @internal
 */
final class FormerTable extends \SLock
{
    /**
     * A name has one detached mirror at most, so one token serves for all.
     *
     * @mago-expect lint:no-literal-password It guards nothing.
     */
    private const TOKEN = 'slock:bridge:mirror';

    /** A detached hold whose lease tells how much of the window is left. */
    private const MARKER = 'slock:bridge:upgrade';

    private const WINDOW = 86_400.0;

    /** The window is this many seconds shorter for each detached mirror until that is removed, so there are 21,600 at most. */
    private const COST = 4.0;

    /** What is left of the marker's lease when the window ends. */
    private const CLOSED = Extension::LONGEST_LEASE - self::WINDOW;

    public function __construct(string $prefix)
    {
        // A mirror lasts until its holder lets go, even if the lock has reached its limit by then.
        parent::__construct(prefix: $prefix, maxHold: INF);
        $this->allowOtherFibers();
    }

    /** At shutdown this may run before the destructor that detaches the mirror. Freeing the object still releases. */
    public function __destruct() {}

    /** Null if the table is unusable, as it then is for the earlier versions. It is created, since they may yet come to lock. */
    public static function open(string $prefix): ?self
    {
        $table = new self($prefix);
        try {
            $table->inspect(self::MARKER);
        } catch (BackendException) {
            return null;
        }

        return $table;
    }

    /** Whether an earlier version has locked the name. */
    public function isLocked(string $name): bool
    {
        return ($this->inspect($name)['mode'] ?? null) === 'exclusive';
    }

    /** Call before forcing the lock on Redis. Mirrors that are not detached stay, because their holders may be waiting for it. */
    public function force(string $name): void
    {
        $this->removeDetachedMirror($name);
        if ($this->isLocked($name)) {
            $this->forceRelease($name);
        }
    }

    /**
     * @return float What is left of the timeout.
     * @throws \SLock\TimeoutException|\SLock\DeadlockException
     */
    public function awaitMirror(string $name, float $timeout): float
    {
        $start = microtime(true);
        $this->lockShared($name, $timeout);

        return $timeout - (microtime(true) - $start);
    }

    /** False if the mirror was forced, so that an earlier version may have taken the name. */
    public function releaseMirror(string $name): bool
    {
        try {
            $this->release($name);
        } catch (LostException) {
            return false;
        }

        return true;
    }

    /** After the window, or if the table has no room for detached holds, it releases the mirror instead. */
    public function detachMirror(string $name, float $seconds): void
    {
        try {
            $lease = min($seconds, $this->windowLeft());
            if ($lease >= Extension::SHORTEST_LEASE) {
                $this->detachAs($name, self::TOKEN, $lease);
                $this->moveWindow(-self::COST);
            }
        } catch (BackendException|LostException) {
            return;
        } finally {
            $this->releaseMirror($name);
        }
    }

    /** Call when the detached lock has been given these seconds. */
    public function extendDetachedMirror(string $name, float $seconds): void
    {
        if ($this->hasDetachedMirror($name)) {
            $this->extendDetached($name, self::TOKEN, max(min($seconds, $this->windowLeft()), Extension::SHORTEST_LEASE));
        }
    }

    /** Call only while holding the lock on Redis, or about to force it. Otherwise the mirror could be another's. */
    public function removeDetachedMirror(string $name): void
    {
        if ($this->releaseDetached($name, self::TOKEN)) {
            $this->moveWindow(self::COST);
        }
    }

    public function hasDetachedMirror(string $name): bool
    {
        return $this->remainingDetached($name, self::TOKEN) !== null;
    }

    /** The first call on a host begins the window. */
    private function windowLeft(): float
    {
        $lease = $this->remainingDetached(self::MARKER, self::TOKEN);
        if ($lease === null && $this->tryLock(self::MARKER)) {
            try {
                $this->detachAs(self::MARKER, self::TOKEN, Extension::LONGEST_LEASE);
            } finally {
                $this->release(self::MARKER);
            }
        }

        return ($lease ?? Extension::LONGEST_LEASE) - self::CLOSED;
    }

    /** Two calls at the same instant may count as one, which does no harm. */
    private function moveWindow(float $seconds): void
    {
        $lease = $this->remainingDetached(self::MARKER, self::TOKEN);
        if ($lease !== null) {
            $this->extendDetached(self::MARKER, self::TOKEN, min($lease + $seconds, Extension::LONGEST_LEASE));
        }
    }
}
