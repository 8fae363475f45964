<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\ApcStore;
use Illuminate\Cache\ArrayStore;
use Illuminate\Cache\DatabaseStore;
use Illuminate\Cache\FileStore;
use Illuminate\Cache\NullStore;
use Illuminate\Cache\RedisStore;
use Illuminate\Contracts\Cache\Store;
use Illuminate\Database\SQLiteConnection;

/**
 * Chooses the back end of a store without a DSN. Locks that several hosts shared must never become those of one host.
 *
 * @internal
 */
final class DefaultBackend
{
    /**
     * @return ?RedisConfig The Redis that Laravel locked on; null if slock.dsn is to be used.
     * @throws \InvalidArgumentException If neither will do.
     */
    public static function redisOf(Store $store): ?RedisConfig
    {
        if ((new \SLock())->effectiveSettings()['backend'] !== 'shm') {
            return null;
        }
        if ($store instanceof RedisStore) {
            return new RedisConfig($store);
        }

        return self::isOnOneHost($store) ? null : throw self::needsDsn('its values are in a store that several hosts may share');
    }

    public static function needsDsn(string $reason): \InvalidArgumentException
    {
        return new \InvalidArgumentException(
            "The slock cache store needs a 'dsn', because {$reason}. In config/cache.php, give it that of a Redis that all hosts use,"
            . " or 'shm://' if the application runs on one host.",
        );
    }

    private static function isOnOneHost(Store $store): bool
    {
        if ($store instanceof DatabaseStore) {
            return ((new \ReflectionProperty(DatabaseStore::class, 'lockConnection'))->getValue($store) ?? $store->getConnection()) instanceof SQLiteConnection;
        }

        return $store instanceof FileStore || $store instanceof ArrayStore || $store instanceof ApcStore || $store instanceof NullStore;
    }
}
