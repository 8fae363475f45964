<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use SLock\Bridge\Extension;
use SLock\Bridge\KeptHold;
use SLock\LostException;

/**
 * The locker of one Lock. It decides what becomes of the hold when that Lock is dropped without a release.
 *
 * It extends SLock because no other destructor can tell exit from a return.
 *
 * @internal
 */
final class Holder extends \SLock implements KeptHold
{
    /** The name, for as long as this process holds it: until it is released or detached. */
    public ?string $attached = null;

    /** When the lock's seconds end, as Unix time. */
    public float $deadline = 0.0;

    /** The lock was taken for a callback, a task or a command, and must not outlive it. */
    public bool $scoped = false;

    /** Set for a unique job that a rollback may undo. Its hold is handed over under this token, but not yet. */
    public ?string $laterToken = null;

    /** @var array{name: string, token: string, pid: int|false}|null */
    private ?array $detached = null;

    /**
     * @return bool False if the name is busy and there is no time to wait.
     * @throws \SLock\TimeoutException|\SLock\DeadlockException If a wait fails.
     */
    public function take(string $name, float $timeout): bool
    {
        if ($timeout > 0) {
            $this->lock($name, $timeout);
        } elseif (!$this->tryLock($name)) {
            return false;
        }
        $this->attached = $name;

        return true;
    }

    /** False if the hold was gone already. */
    public function releaseAttached(): bool
    {
        $name = (string) $this->attached;
        $this->attached = null;
        try {
            return $this->release($name);
        } catch (LostException) {
            return false;
        }
    }

    /** Releases the hold, whether it is attached or was handed over. */
    public function end(): bool
    {
        if ($this->attached !== null) {
            return $this->releaseAttached();
        }
        $detached = $this->detached;
        $this->detached = null;

        // A forked child must not end its parent's lock.
        return $detached !== null && $detached['pid'] === getmypid() && $this->releaseDetached($detached['name'], $detached['token']);
    }

    /** Makes a detached hold this process's own. False if the token is not that hold's. */
    public function attach(string $name, #[\SensitiveParameter] string $token): bool
    {
        $this->attached = $this->adopt($name, $token) ? $name : null;

        return $this->attached !== null;
    }

    /** Leaves the hold to the back end under that token. */
    public function handOver(#[\SensitiveParameter] string $token, float $seconds): void
    {
        $name = (string) $this->attached;
        try {
            $this->detachAs($name, $token, max($seconds, Extension::SHORTEST_LEASE));
            $this->detached = ['name' => $name, 'token' => $token, 'pid' => getmypid()];
        } catch (LostException) {
            $this->detached = null;
        }
        $this->attached = null;
    }

    /** Passes the hold to another holder, where its age starts again. False if it was gone. */
    public function moveTo(self $next): bool
    {
        $name = (string) $this->attached;
        try {
            // If the process dies between the two steps, the lock lasts only for these seconds.
            $token = $this->detach($name, 10.0);
        } catch (LostException) {
            return false;
        }
        $this->attached = null;
        $next->scoped = $this->scoped;

        return $next->attach($name, $token);
    }

    /** After this the destructor leaves the name alone, since the same owner may have taken it again. */
    public function forget(): void
    {
        $this->attached = null;
        $this->detached = null;
    }

    /** A hold that stays attached is released when the object is freed. */
    public function __destruct()
    {
        if ($this->scoped) {
            if ($this->detached !== null) {
                $this->end();
            }
        } elseif ($this->attached !== null && !$this->isDestroyedByExit() && !RunningJobs::endedTheProcess()) {
            $left = $this->deadline - microtime(true);
            if ($left > 0) {
                $this->handOver(random_bytes(16), $left);
            }
        }
    }
}
