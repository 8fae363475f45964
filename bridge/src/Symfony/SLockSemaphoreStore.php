<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use Symfony\Component\Semaphore\Exception\InvalidArgumentException;
use Symfony\Component\Semaphore\Exception\SemaphoreAcquiringException;
use Symfony\Component\Semaphore\Exception\SemaphoreExpiredException;
use Symfony\Component\Semaphore\Key;
use Symfony\Component\Semaphore\PersistingStoreInterface;

/**
 * A Symfony Semaphore store. On Redis a Key has one shared hold that carries its weight. On shared memory, which has no
 * weights, it has one for each unit of its weight.
 *
 * @phpstan-import-type Stored from Claim
 */
final class SLockSemaphoreStore implements PersistingStoreInterface
{
    private const MOST_WEIGHT = 1000;

    /** Keeps a semaphore apart from the lock of the same name, as Symfony's own stores do. */
    private const NAMESPACE = 'semaphore:';

    private readonly Settings $settings;

    /**
     * @param string|list<string>|null $dsn Default: slock.dsn.
     * @param ?string $prefix Default: slock.prefix.
     * @param bool $renew True: a Key keeps its weight while it lives. False: until its TTL ends.
     * @param ?callable(float): mixed $sleep Waits through an event loop. Swoole and Revolt need none.
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?string $prefix = null,
        bool $renew = true,
        ?callable $sleep = null,
    ) {
        $this->settings = new Settings($dsn, $prefix, $renew, $sleep);
    }

    public function save(Key $key, float $ttlInSecond): void
    {
        if ($ttlInSecond <= 0) {
            throw new InvalidArgumentException("The TTL must be greater than 0, and is {$ttlInSecond}.");
        }
        if ($this->refresh($key, $ttlInSecond)) {
            return;
        }
        // Some of its holds may have outlasted the others.
        $this->delete($key);
        $acquired = false;
        try {
            $acquired = $this->acquire($key, $ttlInSecond);
        } finally {
            if (!$acquired) {
                $this->delete($key);
            }
        }
        if (!$acquired) {
            throw new SemaphoreAcquiringException($key, 'too little of its limit is free');
        }
    }

    public function delete(Key $key): void
    {
        foreach ($this->claims($key) as $claim) {
            $claim->release();
        }
    }

    public function exists(Key $key): bool
    {
        foreach ($this->claims($key) as $claim) {
            if (!$claim->isValid()) {
                return false;
            }
        }

        return true;
    }

    public function putOffExpiration(Key $key, float $ttlInSecond): void
    {
        if (!$this->refresh($key, $ttlInSecond)) {
            throw new SemaphoreExpiredException($key, 'this key does not hold it');
        }
    }

    /**
     * Each hold is taken only while the rest of the weight fits too. So a Key that is too heavy takes nothing, and of
     * Keys that race for the last units, the one that is ahead gets all that it needs.
     */
    private function acquire(Key $key, float $ttl): bool
    {
        $limit = $key->getLimit() - $key->getWeight();
        foreach ($this->claims($key) as $claim) {
            if (!$claim->acquire(true, 0.0, ++$limit) || !$claim->refresh($ttl)) {
                return false;
            }
        }

        return true;
    }

    private function refresh(Key $key, float $ttl): bool
    {
        foreach ($this->claims($key) as $claim) {
            if (!$claim->refresh($ttl)) {
                return false;
            }
        }

        return true;
    }

    /** @return list<Claim> */
    private function claims(Key $key): array
    {
        if ($key->getWeight() > self::MOST_WEIGHT) {
            throw new InvalidArgumentException(
                'A weight may be at most ' . self::MOST_WEIGHT . ", and is {$key->getWeight()}. Divide the limit and all weights by a common factor.",
            );
        }
        /** @var list<Claim|Stored> $states */
        $states = $key->hasState(self::class) ? $key->getState(self::class) : [];
        $claims = [];
        [$holds, $weight] = $this->settings->hasWeights() ? [1, $key->getWeight()] : [$key->getWeight(), null];
        for ($at = 0; $at < $holds; $at++) {
            $claims[] = Claim::of($states[$at] ?? null)->bind($this->settings, self::NAMESPACE . (string) $key, $weight);
        }
        $key->setState(self::class, $claims);

        return $claims;
    }
}
