<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\CacheManager;
use Illuminate\Contracts\Cache\Repository;
use Illuminate\Support\ServiceProvider;

/** Adds the cache driver "slock". */
final class SLockServiceProvider extends ServiceProvider
{
    public function register(): void
    {
        $this->callAfterResolving('cache', static function (CacheManager $caches): void {
            // Not a static closure: Laravel binds it to the manager.
            // @mago-expect analysis:too-many-arguments Newer versions of Laravel take the configuration.
            $caches->extend('slock', fn(mixed $_app, array $config): Repository => $caches->repository(
                SLockStore::configure($caches, $config),
                $config,
            ));
        });
    }
}
