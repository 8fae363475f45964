<?php

declare(strict_types=1);

namespace SLock\Command;

use SLock\BackendException;
use SLock\LostException;
use SLock\UnsupportedException;

/**
 * The guard's hold on the lock, kept for at least --min-hold.
 *
 * For that time the hold is detached, from before the command starts, so that it outlasts even a guard that is killed. Its
 * lease is one ttl longer, which leaves the guard time to adopt it if the command is still running by then.
 */
final class Hold
{
    /** The bounds that the extension sets on a lease, in seconds. */
    private const SHORTEST = 0.001;
    private const LONGEST = 365 * 86_400;

    /** Null unless the hold is detached. */
    private ?string $token = null;

    private float $keepUntil = 0.0;

    public function __construct(
        private readonly \SLock $locker,
        private readonly string $name,
        private readonly float $minimum,
        private readonly float $ttl,
    ) {
        if ($minimum > 0 && ($minimum + $ttl) > self::LONGEST) {
            throw Failure::usage('--min-hold and --ttl together must not exceed a year.');
        }
    }

    /** Call with the lock just taken. */
    public function begin(): void
    {
        try {
            $this->token = $this->minimum > 0 ? $this->locker->detach($this->name, $this->minimum + $this->ttl) : null;
        } catch (UnsupportedException $refusal) {
            throw new Failure("--min-hold needs a lock that outlasts its process. {$refusal->getMessage()}", Failure::UNAVAILABLE);
        }
        $this->keepUntil = Posix::now() + $this->minimum;
    }

    /** The lease that is left; null if the hold was lost. */
    public function remaining(): ?float
    {
        if ($this->token !== null && Posix::now() >= $this->keepUntil && $this->locker->adopt($this->name, $this->token)) {
            $this->token = null;
        }

        return $this->token === null ? $this->locker->remaining($this->name) : $this->locker->remainingDetached($this->name, $this->token);
    }

    /** Releases the lock, or leaves it for the rest of the minimum. False if it had been lost. */
    public function end(): bool
    {
        $left = $this->keepUntil - Posix::now();
        try {
            return match (true) {
                $this->token === null => $this->locker->release($this->name),
                $left < self::SHORTEST => $this->locker->releaseDetached($this->name, $this->token),
                default => $this->locker->extendDetached($this->name, $this->token, $left),
            };
        } catch (LostException) {
            return false;
        } catch (BackendException) {
            // The command ended within the lease, which is left to run out.
            return true;
        }
    }
}
