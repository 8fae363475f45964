<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\BackendException;
use SLock\DeadlockException;
use SLock\UnsupportedException;
use Symfony\Component\Lock\Exception\UnserializableKeyException;

/**
 * The state of one Key. At first its lock is an ordinary hold of this process. Once the Key is serialized, or dropped
 * unreleased, the lock is a detached hold under a token, and every copy of the Key acts on it through that token.
 *
 * Serialized Keys contain the name of this class.
 *
 * @internal
 * @phpstan-type Stored array{token?: ?string, place?: ?string, receipt?: ?array{token: string, ...}}
 */
final class Claim implements \JsonSerializable
{
    /** The lifetime of a lock that is given no TTL, as in Symfony's own stores. */
    public const INITIAL_TTL = 300.0;

    /** Symfony sets the TTL straight after acquiring. Within this many seconds, that needn't ask the back end again. */
    private const JUST_ACQUIRED = 0.05;

    private ?Hold $hold = null;
    private ?Gate $gate = null;

    /** The mode of this process's hold; null while it has none. */
    private ?bool $shared = null;

    private ?string $token = null;

    /** The Place where the token counts. Keys from before version 0.4.0 have none. */
    private ?string $place = null;

    /** Unix time; zero once the TTL has been set. */
    private float $acquiredAt = 0.0;

    /** @param self|Stored|null $state What a Key has for a store: an array if the Key came as JSON. */
    public static function of(#[\SensitiveParameter] self|array|null $state): self
    {
        $claim = $state instanceof self ? $state : new self();
        if (is_array($state)) {
            $claim->__unserialize($state);
        }

        return $claim;
    }

    /**
     * Gives the claim to a store, unless it has one.
     *
     * @throws \LogicException If its lock is where that store doesn't look.
     */
    public function bind(Settings $settings, string $name, ?int $weight = null): self
    {
        if ($this->hold !== null) {
            return $this;
        }
        if ($this->place !== null && $this->place !== $settings->place()) {
            throw $settings->storedElsewhere($name);
        }
        $this->hold = new Hold($settings, $name, self::INITIAL_TTL, $weight);
        $this->gate = $settings->canPromote() ? null : new Gate($this->hold);

        return $this;
    }

    /** Takes the lock, or changes its mode. If a promotion fails, the read lock is kept. */
    public function acquire(bool $shared, float $timeout, ?int $limit = null): bool
    {
        $hold = $this->hold();
        if ($this->shared !== null && !$hold->isValid()) {
            $this->release();
        }
        if ($this->token === null) {
            return $this->acquireHere($shared, $timeout, $limit);
        }
        $left = $hold->locker->remainingDetached($hold->name, $this->token);
        if ($left !== null) {
            $wasShared = $this->isSharedThere();
            if ($wasShared === $shared && $this->refresh(self::INITIAL_TTL)) {
                return true;
            }
            $this->shared = $hold->locker->adopt($hold->name, (string) $this->token) && $hold->restart($left) ? $wasShared : null;
        }
        try {
            return $this->acquireHere($shared, $timeout, $limit) && $hold->restart(self::INITIAL_TTL);
        } finally {
            $this->detach();
        }
    }

    public function refresh(float $ttl): bool
    {
        $hold = $this->hold();
        if ($this->shared === null) {
            return $this->token !== null && $hold->locker->extendDetached($hold->name, $this->token, Hold::lease($ttl));
        }
        $isValid = (microtime(true) - $this->acquiredAt) < self::JUST_ACQUIRED || $hold->isValid();
        $this->acquiredAt = 0.0;

        return $isValid && $hold->restart($ttl);
    }

    public function isValid(): bool
    {
        $hold = $this->hold();
        if ($this->shared !== null) {
            return $hold->isValid();
        }

        return $this->token !== null && $hold->locker->remainingDetached($hold->name, $this->token) !== null;
    }

    public function release(): void
    {
        $hold = $this->hold();
        $keeper = $hold->settings->keeper();
        if ($keeper !== null && $this->shared === null && $this->token !== null && $hold->locker->adopt($hold->name, $this->token)) {
            $this->shared = $this->isSharedThere();
        }
        if ($this->shared !== null) {
            $shared = $this->shared;
            $this->shared = null;
            $keeper !== null && $hold->isValid() ? $keeper->keep($hold->settings->place(), $hold->name, $hold->giveUp($shared)) : $hold->release();
        } elseif ($this->token !== null) {
            $hold->locker->releaseDetached($hold->name, $this->token);
        }
    }

    /** Whether copies of the Key may exist. Nobody renews its lock then. */
    public function isStored(): bool
    {
        return $this->token !== null;
    }

    /** @return Stored */
    public function __serialize(): array
    {
        try {
            $this->detach();
        } catch (UnsupportedException $unsupported) {
            // A semaphore never comes here, so symfony/lock is installed.
            throw new UnserializableKeyException($unsupported->getMessage(), 0, $unsupported);
        }

        return ['token' => $this->token, 'place' => $this->place];
    }

    /** @return Stored */
    public function jsonSerialize(): array
    {
        return $this->__serialize();
    }

    /** @param Stored $data Versions 0.1 and 0.2 put the token in a receipt. */
    public function __unserialize(#[\SensitiveParameter] array $data): void
    {
        // Symfony's XML encoder turns null into ''.
        $this->token = ($data['token'] ?? $data['receipt']['token'] ?? null) ?: null;
        $this->place = ($data['place'] ?? null) ?: null;
    }

    /** @return array<string, ?bool> All but the token. */
    public function __debugInfo(): array
    {
        return ['shared' => $this->shared, 'stored' => $this->isStored()];
    }

    /** With autoRelease off, a lock lasts out its TTL. A fatal error runs no destructor, and so frees it. */
    public function __destruct()
    {
        if ($this->shared === null || $this->hold()->overdue()) {
            return;
        }
        try {
            $this->detach();
        } catch (UnsupportedException|BackendException) {
            // The hold ends with this object, as on Symfony's own stores without leases.
            return;
        }
    }

    private function acquireHere(bool $shared, float $timeout, ?int $limit): bool
    {
        $tookBack = $this->shared === null && $this->takeBack();
        // A demotion inside a transaction would let readers in before the commit.
        $shared = $shared && ($this->shared !== false || $this->hold()->settings->keeper() === null);
        $acquired = false;
        try {
            $acquired = match ($this->shared) {
                null => $shared ? $this->read($timeout, $limit) : $this->write($timeout),
                $shared => true,
                default => $this->changeMode($shared, $timeout),
            };
        } finally {
            if ($acquired) {
                $this->shared = $shared;
                $this->acquiredAt = microtime(true);
            } elseif ($tookBack) {
                $this->release();
            }
        }

        return $acquired;
    }

    /** Takes over the hold that some Key of this fiber or coroutine released inside a transaction that is still open. */
    private function takeBack(): bool
    {
        $hold = $this->hold();
        $released = $hold->settings->keeper()?->takeBack($hold->settings->place(), $hold->name);
        $this->shared = $released instanceof ReleasedHold && $hold->takeOver($released) ? $released->shared : null;

        return $this->shared !== null;
    }

    /** Another copy of a stored Key may have changed the mode, so only the back end knows it. */
    private function isSharedThere(): bool
    {
        return ($this->hold()->locker->inspect($this->hold()->name)['mode'] ?? null) !== 'exclusive';
    }

    private function read(float $timeout, ?int $limit): bool
    {
        try {
            return $this->hold()->take($timeout, true, $limit);
        } catch (UnsupportedException $unsupported) {
            // Symfony's rule for a store without read locks. A semaphore has no such substitute.
            return $limit === null ? $this->write($timeout) : throw $unsupported;
        }
    }

    private function write(float $timeout): bool
    {
        return $this->gate?->write($timeout) ?? $this->hold()->take($timeout);
    }

    private function changeMode(bool $toShared, float $timeout): bool
    {
        if ($this->gate !== null) {
            return $this->gate->changeMode($toShared, $timeout);
        }
        $hold = $this->hold();
        try {
            return $toShared ? $hold->locker->demote($hold->name) : $hold->locker->promote($hold->name, $timeout);
        } catch (DeadlockException) {
            return false;
        }
    }

    private function detach(): void
    {
        if ($this->shared === null) {
            return;
        }
        $token = $this->token ?? bin2hex(random_bytes(16));
        if (!$this->hold()->detachAs($token)) {
            $this->release();
        }
        $this->token = $token;
        $this->place = $this->hold()->settings->place();
        $this->shared = null;
    }

    private function hold(): Hold
    {
        return $this->hold ?? throw new \LogicException('The claim is not bound to a store.');
    }
}
