<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\BackendException;
use SLock\Bridge\Hold;
use SLock\Bridge\Settings;
use SLock\UnsupportedException;
use Symfony\Component\Lock\Exception\UnserializableKeyException;

/**
 * The state of one Key. Its lock outlives the process if the Key is serialized, or dropped unreleased.
 *
 * @internal
 * @phpstan-type Receipt array{token: string, deadline: float, shared: bool}
 */
final class Claim implements \JsonSerializable
{
    /** The lifetime of a lock that is given no TTL, as in Symfony's own stores. */
    public const INITIAL_TTL = 300.0;

    private ?Hold $hold = null;

    /** Null while this process holds nothing. */
    private ?bool $shared = null;

    /** A copy of the Key has the receipt, and a mere question must not take the lock back from it. */
    private bool $sent = false;

    /** Symfony sets the TTL straight after acquiring, when there is no need to ask the back end again. */
    private bool $justAcquired = false;

    /** @param Receipt|null $receipt Set while the lock is left to the back end. */
    public function __construct(
        #[\SensitiveParameter]
        private ?array $receipt,
    ) {}

    public function bind(Settings $settings, string $name): void
    {
        $this->hold ??= new Hold($settings, $name, self::INITIAL_TTL);
    }

    public function acquire(bool $shared, float $timeout): bool
    {
        $hold = $this->attach();
        if ($this->shared !== null && !$hold->stands()) {
            $this->release();
        }
        $modes = new Modes($hold);
        $before = $this->shared;
        $acquired = match ($before) {
            null => $modes->take($shared, $timeout),
            $shared => true,
            default => $modes->convert($shared, $timeout),
        };
        $this->shared = $acquired ? $shared : $before;

        return $this->justAcquired = $acquired;
    }

    public function refresh(float $ttl): bool
    {
        $hold = $this->attach();
        $stands = $this->justAcquired || $hold->stands();
        $this->justAcquired = false;

        return $stands && $hold->restart($ttl);
    }

    public function stands(): bool
    {
        if ($this->sent) {
            return false;
        }
        $hold = $this->attach();

        return $this->shared !== null && $hold->stands();
    }

    public function release(): void
    {
        $this->attach()->release();
        $this->shared = null;
    }

    /** @return array{receipt: Receipt|null} */
    public function __serialize(): array
    {
        try {
            $this->detach();
        } catch (UnsupportedException $unsupported) {
            throw new UnserializableKeyException($unsupported->getMessage(), 0, $unsupported);
        }
        $this->sent = $this->receipt !== null;

        return ['receipt' => $this->receipt];
    }

    /** @return array{receipt: Receipt|null} */
    public function jsonSerialize(): array
    {
        return $this->__serialize();
    }

    /** @param array{receipt: Receipt|null} $data */
    public function __unserialize(#[\SensitiveParameter] array $data): void
    {
        $this->receipt = $data['receipt'];
    }

    /** With autoRelease off, a lock lasts out its TTL. A fatal error runs no destructor, and so frees it. */
    public function __destruct()
    {
        if ($this->shared === null || $this->hold === null || $this->hold->overdue()) {
            return;
        }
        try {
            $this->detach();
        } catch (UnsupportedException|BackendException) {
            // The hold ends with this object, as on Symfony's own stores without leases.
            return;
        }
    }

    private function detach(): void
    {
        $shared = $this->shared;
        if ($shared !== null) {
            $receipt = $this->hold?->detach();
            $this->receipt = $receipt === null ? null : [...$receipt, 'shared' => $shared];
            $this->shared = null;
        }
    }

    private function attach(): Hold
    {
        $hold = $this->hold ?? throw new \LogicException('The claim is not bound to a store.');
        $receipt = $this->receipt;
        if ($receipt !== null) {
            $this->shared = $hold->adopt($receipt) ? $receipt['shared'] : null;
            $this->receipt = null;
            $this->sent = false;
        }

        return $hold;
    }
}
