<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\Extension;
use SLock\Bridge\KeptLocks;
use SLock\Bridge\Place;
use SLock\Internal\WeightedLocker;
use SLock\UnsupportedException;

/**
 * Where a store locks, and how.
 *
 * @internal
 */
final class Settings
{
    /** @var ?\Closure(float): mixed */
    private readonly ?\Closure $sleep;

    private ?bool $canPromote = null;
    private ?bool $hasWeights = null;

    /**
     * @param string|list<string>|null $dsn
     * @param ?callable(float): mixed $sleep
     */
    public function __construct(
        #[\SensitiveParameter]
        private readonly string|array|null $dsn,
        private readonly ?string $prefix,
        public readonly bool $renew,
        ?callable $sleep,
        private readonly ?KeptLocks $kept = null,
    ) {
        $this->sleep = $sleep === null ? null : $sleep(...);
    }

    /**
     * @param float $lifetime After which a hold ends, unless `renew` is set. A dead holder's ends within slock.ttl.
     * @param ?int $weight That of a semaphore's hold, if the back end has weights.
     */
    public function locker(float $lifetime, ?int $weight = null): \SLock
    {
        Extension::assertLoaded();
        $maxHold = $this->renew ? null : $lifetime;

        $locker = new class($this->dsn, null, null, true, $this->prefix, false, $this->sleep, $maxHold) extends WeightedLocker {
            /** At shutdown this may run before the destructor that hands the hold on. Freeing the object still releases. */
            public function __destruct() {}
        };
        if ($weight !== null) {
            $this->hasWeights = $locker->weighHolds($weight);
        }
        // A Symfony lock belongs to its Key, whichever fiber uses that.
        $locker->allowOtherFibers();

        return $locker;
    }

    /** A locker with the extension's defaults, for holds that belong to no Key. */
    public function plainLocker(): \SLock
    {
        Extension::assertLoaded();

        return new \SLock($this->dsn, prefix: $this->prefix);
    }

    /** Whether one shared hold can count as several. The question doesn't reach the back end. */
    public function hasWeights(): bool
    {
        if ($this->hasWeights === null) {
            $this->locker(1.0, weight: 1);
        }

        return $this->hasWeights === true;
    }

    /** Whether the back end has SLock::promote() and demote(). The question doesn't reach it. */
    public function canPromote(): bool
    {
        try {
            return $this->canPromote ??= !$this->locker(1.0)->demote('not held');
        } catch (UnsupportedException) {
            return $this->canPromote = false;
        }
    }

    /** Where released locks are kept. Null unless a transaction is open. */
    public function keeper(): ?KeptLocks
    {
        return $this->kept?->inTransaction() === true ? $this->kept : null;
    }

    public function place(): string
    {
        return Place::of($this->dsn, $this->prefix);
    }

    public function storedElsewhere(string $name): \LogicException
    {
        return new \LogicException(Place::mismatch("The stored Key of \"{$name}\"", $this->prefix));
    }

    /** @return array<string, string|bool|null> All but the DSN, which may hold a password. */
    public function __debugInfo(): array
    {
        return ['prefix' => $this->prefix, 'renew' => $this->renew];
    }
}
