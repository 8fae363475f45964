<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\ArrayStore;
use Illuminate\Cache\CacheManager;
use Illuminate\Cache\Repository as PlainRepository;
use Illuminate\Console\Scheduling\CacheEventMutex;
use Illuminate\Contracts\Config\Repository as Config;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Support\ServiceProvider;

/** Adds the cache driver "slock", and ties the locks of jobs, scheduled tasks and isolated commands to their processes. */
final class SLockServiceProvider extends ServiceProvider
{
    private const KEYS = ['values', 'dsn', 'prefix', 'renew', 'until_commit', 'single_flight'];

    /** Those that Laravel reads or adds for any driver. */
    private const LARAVELS_KEYS = ['driver', 'events', 'store'];

    private Transactions $transactions;

    public function register(): void
    {
        $this->transactions = new Transactions(new UniqueJobs($this->app));
        /** @var \Closure(CacheManager, array<array-key, mixed>): Repository $create */
        $create = $this->createDriver(...);
        $this->callAfterResolving('cache', static function (CacheManager $caches) use ($create): void {
            // Not a static closure: Laravel binds it to the manager.
            $caches->extend('slock', fn(mixed $_app, #[\SensitiveParameter] array $config): Repository => $create($caches, $config));
        });
        $this->app->bindIf(CacheEventMutex::class, TaskMutex::class);
        // Laravel asks the container anew for each step.
        $this->app->singletonIf('Illuminate\Console\CacheCommandMutex', CommandMutex::class);
    }

    public function boot(Dispatcher $events): void
    {
        RunningJobs::follow($events);
        $this->transactions->follow($events);
        if ($this->app->runningInConsole()) {
            $this->commands([SLockCommand::class]);
        }
    }

    /** @param array{values?: ?string, dsn?: string|list<string>|null, prefix?: ?string, ...} $config */
    private function createDriver(CacheManager $caches, #[\SensitiveParameter] array $config): Repository
    {
        foreach (array_diff(array_keys($config), self::KEYS, self::LARAVELS_KEYS) as $key) {
            throw new \InvalidArgumentException("The slock cache driver has no key '{$key}'. Its keys are '" . implode("', '", self::KEYS) . "'.");
        }
        $renew = self::flag($config, 'renew', true);
        $transactions = self::flag($config, 'until_commit', true) ? $this->transactions : null;
        $name = $config['values'] ?? null;
        /** @var Config $settings */
        $settings = $this->app->make('config');
        /** @var array<string, mixed> $theirs */
        $theirs = $settings->get("cache.stores.{$name}", []);
        if ($name === null || ($theirs['driver'] ?? null) === 'slock') {
            throw new \InvalidArgumentException(
                "The slock cache driver needs 'values': the name of the store that keeps cached values, such as 'redis'.",
            );
        }
        // A new store, because the manager may remember one from before a change of the configuration, such as a tenant's prefix.
        /** @var PlainRepository $repository */
        $repository = (new \ReflectionMethod($caches, 'resolve'))->invoke($caches, $name);
        $values = $repository->getStore();
        if ($values instanceof ArrayStore) {
            $values = $caches->store($name)->getStore();
        }
        $options = new Options($config['dsn'] ?? null, $config['prefix'] ?? null, $renew, $transactions);

        // @mago-expect analysis:too-many-arguments Newer versions of Laravel take the configuration.
        $plain = $caches->repository(Stores::withLocks($values, $options), [...$theirs, ...$config]);

        return Repository::from($plain, new LockedTransactions($this->app, $this->transactions), self::flag($config, 'single_flight', false));
    }

    /** @param array<array-key, mixed> $config */
    private static function flag(#[\SensitiveParameter] array $config, string $key, bool $default): bool
    {
        return filter_var($config[$key] ?? $default, FILTER_VALIDATE_BOOL, FILTER_NULL_ON_FAILURE)
            ?? throw new \InvalidArgumentException("The slock cache driver's '{$key}' must be true or false.");
    }
}
