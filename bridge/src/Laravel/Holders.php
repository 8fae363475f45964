<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use SLock\Bridge\Extension;
use SLock\Bridge\Place;

/**
 * Takes and releases one store's locks in this process. A lock that is released inside a transaction is kept until that ends.
 *
 * @internal
 */
final class Holders
{
    private ?Holder $spare = null;
    private ?string $place = null;

    /**
     * @param string|list<string> $dsn
     * @param \SLock $locker Holds nothing itself.
     */
    public function __construct(
        #[\SensitiveParameter]
        private readonly string|array $dsn,
        private readonly string $prefix,
        private readonly \SLock $locker,
        private readonly bool $renew,
        public readonly ?Transactions $transactions,
    ) {}

    /**
     * @return ?Holder Null if the name is busy and there is no time to wait.
     * @throws \SLock\TimeoutException|\SLock\DeadlockException If a wait fails.
     */
    public function take(string $name, float $lease, float $timeout): ?Holder
    {
        $kept = $this->takeBack($name);
        $holder = $kept === null ? null : $this->restart($kept, $lease);
        if ($holder !== null) {
            return $holder;
        }
        $holder = $this->holder($lease);
        if ($holder->take($name, $timeout)) {
            return $holder;
        }
        $this->recycle($holder);

        return null;
    }

    /** The holder under which the hold's age starts again. Null if the hold was gone. */
    public function restart(Holder $holder, float $lease): ?Holder
    {
        if ($this->renew && !is_finite($this->locker->effectiveSettings()['maxHold'])) {
            return $holder->holds((string) $holder->attached) ? $holder : null;
        }
        $next = $this->holder($lease);

        return $holder->moveTo($next) ? $next : null;
    }

    /** False if the hold was gone already. */
    public function releaseAttached(Holder $holder): bool
    {
        if ($this->transactions?->current() !== null && $holder->holds((string) $holder->attached)) {
            return $this->keep($holder);
        }
        $released = $holder->releaseAttached();
        $this->recycle($holder);

        return $released;
    }

    /** Ends a detached hold, or inside a transaction makes it this process's own and keeps it. False if the token is not its. */
    public function releaseDetached(string $name, #[\SensitiveParameter] string $token): bool
    {
        $this->transactions?->uniqueJobs->handOver($name);
        if ($this->transactions?->current() === null) {
            return $this->locker->releaseDetached($name, $token);
        }
        $holder = $this->holder(Extension::LONGEST_LEASE);

        return $holder->attach($name, $token) && $this->keep($holder);
    }

    /** Before a release by force, so that no loss is logged. False if this process kept no such lock. */
    public function endKept(string $name): bool
    {
        $this->transactions?->uniqueJobs->handOver($name);

        return $this->takeBack($name)?->end() === true;
    }

    public function place(): string
    {
        return $this->place ??= Place::of($this->dsn, $this->prefix);
    }

    /** @return array<string, bool> Not the DSN, which may hold a password. */
    public function __debugInfo(): array
    {
        return ['renew' => $this->renew];
    }

    /** The hold is renewed even if it must end after its seconds, so that a killed holder's lock is free within slock.ttl. */
    private function holder(float $lease): Holder
    {
        $holder = $this->spare;
        if ($holder === null) {
            $holder = new Holder($this->dsn, prefix: $this->prefix, maxHold: $this->renew ? null : $lease);
            $holder->allowOtherFibers();
        }
        $this->spare = null;

        return $holder;
    }

    /** Keeps a holder that holds nothing for the next lock, unless it was made for one lock only. */
    private function recycle(Holder $holder): void
    {
        $this->spare = $this->renew && $holder->laterToken === null ? $holder : null;
    }

    private function keep(Holder $holder): bool
    {
        $holder->scoped = true;
        $this->transactions?->kept->keep($this->place(), (string) $holder->attached, $holder);

        return true;
    }

    /** The hold that this fiber or coroutine released inside a transaction that is still open. */
    private function takeBack(string $name): ?Holder
    {
        /** @var ?Holder */
        return $this->transactions?->current() === null ? null : $this->transactions?->kept->takeBack($this->place(), $name);
    }
}
