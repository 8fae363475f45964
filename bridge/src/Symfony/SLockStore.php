<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\KeptLocks;
use SLock\Bridge\Place;
use Symfony\Component\Lock\BlockingSharedLockStoreInterface;
use Symfony\Component\Lock\BlockingStoreInterface;
use Symfony\Component\Lock\Exception\LockConflictedException;
use Symfony\Component\Lock\Key;
use Symfony\Component\Lock\Store\ExpiringStoreTrait;

/**
 * A Symfony Lock store on any SLock back end.
 *
 * @phpstan-import-type Stored from Claim
 */
final class SLockStore implements BlockingStoreInterface, BlockingSharedLockStoreInterface
{
    use ExpiringStoreTrait;

    private readonly Settings $settings;

    /** Keeps this store's state in a Key apart from that of another in the same CombinedStore. */
    private readonly string $stateKey;

    /**
     * @param string|list<string>|null $dsn Default: slock.dsn.
     * @param ?string $prefix Default: slock.prefix.
     * @param bool $renew True: a lock lasts while its Key lives. False: it ends after its TTL.
     * @param ?callable(float): mixed $sleep Waits through an event loop. Swoole and Revolt need none.
     * @param ?KeptLocks $kept For the bundle only.
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?string $prefix = null,
        bool $renew = true,
        ?callable $sleep = null,
        ?KeptLocks $kept = null,
    ) {
        $this->settings = new Settings($dsn, $prefix, $renew, $sleep, $kept);
        $location = is_array($dsn) ? array_map(Place::server(...), $dsn) : Place::server($dsn ?? '');
        $this->stateKey = self::class . ':' . hash('crc32c', serialize([$location, $prefix]));
    }

    public function save(Key $key): void
    {
        $this->acquire($key, shared: false, timeout: 0.0);
    }

    public function saveRead(Key $key): void
    {
        $this->acquire($key, shared: true, timeout: 0.0);
    }

    public function waitAndSave(Key $key): void
    {
        $this->acquire($key, shared: false, timeout: INF);
    }

    public function waitAndSaveRead(Key $key): void
    {
        $this->acquire($key, shared: true, timeout: INF);
    }

    public function putOffExpiration(Key $key, float $ttl): void
    {
        $claim = $this->claim($key);
        if ($this->expires($claim)) {
            $key->reduceLifetime($ttl);
        }
        if (!$claim->refresh($ttl)) {
            throw new LockConflictedException();
        }
        $this->checkNotExpired($key);
    }

    public function delete(Key $key): void
    {
        $this->claim($key)->release();
    }

    public function exists(Key $key): bool
    {
        return $this->claim($key)->isValid();
    }

    /** Whether any SLockStore has left a token in the Key. Symfony has no method that lists a Key's states. */
    private static function isStored(Key $key): bool
    {
        /** @var array<array-key, Claim|Stored> $states */
        $states = (new \ReflectionProperty(Key::class, 'state'))->getValue($key);
        foreach ($states as $name => $state) {
            if (str_starts_with((string) $name, self::class) && Claim::of($state)->isStored()) {
                return true;
            }
        }

        return false;
    }

    private function acquire(Key $key, bool $shared, float $timeout): void
    {
        $claim = $this->claim($key);
        if (!$claim->acquire($shared, $timeout)) {
            throw new LockConflictedException();
        }
        if ($this->expires($claim)) {
            $key->reduceLifetime(Claim::INITIAL_TTL);
        }
        $this->checkNotExpired($key);
    }

    private function expires(Claim $claim): bool
    {
        return !$this->settings->renew || $claim->isStored();
    }

    private function claim(Key $key): Claim
    {
        /** @var Claim|Stored|null $state */
        $state = $key->hasState($this->stateKey) ? $key->getState($this->stateKey) : null;
        if ($state === null && self::isStored($key)) {
            throw $this->settings->storedElsewhere((string) $key);
        }
        $claim = Claim::of($state)->bind($this->settings, (string) $key);
        if ($claim !== $state) {
            $key->setState($this->stateKey, $claim);
        }

        return $claim;
    }
}
