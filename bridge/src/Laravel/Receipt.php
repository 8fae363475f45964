<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Cache\Store;
use SLock\Bridge\Hold;

/**
 * The cache entry that leads from a Laravel owner to the token of a detached hold.
 *
 * Only the back end says who holds a lock, so a stale or missing entry can never free another's.
 *
 * @internal
 */
final class Receipt
{
    public function __construct(
        private readonly Store $cache,
        private readonly Hold $hold,
    ) {}

    /** Detaches the hold in that owner's name. False if it was gone. */
    public function issue(string $owner): bool
    {
        $receipt = $this->hold->detach();
        if ($receipt !== null) {
            $seconds = (int) ceil($receipt['deadline'] - microtime(true)) + 1;
            $this->cache->put($this->key(), [...$receipt, 'owner' => $owner], $seconds);
        }

        return $receipt !== null;
    }

    /**
     * If the lock is that owner's, adopts it and returns what $then does. $then releases it or issues a new receipt.
     *
     * @param callable(): bool $then
     */
    public function redeem(string $owner, callable $then): bool
    {
        // A token works once, so those who share an owner take turns.
        return $this->hold->locker->synchronized($this->hold->companion(), function () use ($owner, $then): bool {
            $receipt = $this->read();
            if ($receipt === null || $receipt['owner'] !== $owner || !$this->hold->adopt($receipt)) {
                return false;
            }
            $this->forget();

            return $then();
        });
    }

    public function owner(): ?string
    {
        return $this->read()['owner'] ?? null;
    }

    public function forget(): void
    {
        $this->cache->forget($this->key());
    }

    /** @return array{token: string, deadline: float, owner: string}|null */
    private function read(): ?array
    {
        /** @var array{token: string, deadline: float, owner: string}|null */
        return $this->cache->get($this->key());
    }

    /** Memcached allows no spaces. */
    private function key(): string
    {
        return strtr($this->hold->companion(), ' ', ':');
    }
}
