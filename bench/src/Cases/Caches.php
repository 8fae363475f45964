<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Rebuild;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;

/** A cache stampede in each framework, with singleFlight() and in the framework's own ways. The values are in Redis. */
final class Caches
{
    private const REQUESTS = 100;
    private const REBUILD = 0.3;

    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'bridge.laravel.stampede' => static fn(): Benchmark => self::stampede('Laravel', 1, [
                'SLock' => self::laravel('slock', '$cache->remember($name, 60, $rebuild);'),
                'remember()' => self::laravel('redis', '$cache->remember($name, 60, $rebuild);'),
                'remember() under a lock' => self::laravel('redis', '$cache->get($name) ?? $cache->lock("lock:{$name}", 60)->block(50, fn() => $cache->remember($name, 60, $rebuild));'),
            ]),
            'bridge.symfony.stampede' => static fn(): Benchmark => self::stampede('Symfony', 1, self::symfony()),
            'bridge.symfony.stampedes' => static fn(): Benchmark => self::stampede('Symfony', 50, self::symfony()),
        ];
    }

    /** @param array<string, Contender> $contenders */
    private static function stampede(string $framework, int $entries, array $contenders): Benchmark
    {
        $peers = array_diff(array_keys($contenders), ['SLock']);

        return new Benchmark(
            sprintf('%s: %d requests for %s, %d ms to rebuild', $framework, self::REQUESTS, $entries === 1 ? 'one missing entry' : "{$entries} missing entries", (int) (self::REBUILD * 1000)),
            new Rebuild(self::REQUESTS, $entries, self::REBUILD),
            $contenders,
            [
                Target::atMost(1.2 * self::REBUILD, Metric::Time),
                Target::atMost($entries, Metric::Rebuilds),
                ...array_map(static fn(string $peer): Target => Target::beats($peer, null), array_values($peers)),
            ],
            'The values and SLock\'s locks are in Redis, and all requests on one host. A rebuild only sleeps, so a hundred take no longer than one.',
        );
    }

    private static function laravel(string $store, string $get): Contender
    {
        $redis = var_export(['default' => ['host' => '127.0.0.1', 'port' => Servers::redis()->port]], true);
        $slock = ['driver' => 'slock', 'values' => 'redis', 'dsn' => Servers::dsn(Servers::redis()), 'single_flight' => true];
        $config = var_export(['cache' => ['prefix' => 'cache', 'stores' => ['redis' => ['driver' => 'redis'], 'slock' => $slock]]], true);
        $setup = <<<PHP
            \$app = new Illuminate\\Container\\Container();
            \$app['config'] = new Illuminate\\Config\\Repository({$config});
            \$app['redis'] = new Illuminate\\Redis\\RedisManager(\$app, 'phpredis', {$redis});
            \$app->singleton('cache', fn() => new Illuminate\\Cache\\CacheManager(\$app));
            (new SLock\\Bridge\\Laravel\\SLockServiceProvider(\$app))->register();
            \$cache = \$app['cache']->store('{$store}');
            PHP;

        return new Contender($setup, $get, load: self::load('Illuminate/autoload.php'));
    }

    /** @return array<string, Contender> */
    private static function symfony(): array
    {
        $with = static fn(string $wrapper): Contender => new Contender(
            Contenders::phpredis([Servers::redis()->port], false) . " \$cache = new Symfony\\Component\\Cache\\Adapter\\RedisAdapter(\$redis[0]); \$cache->setCallbackWrapper({$wrapper});",
            '$cache->get($name, $rebuild);',
            load: self::load('Symfony/Component/Cache/autoload.php'),
        );

        return [
            'SLock' => $with('new SLock\Bridge\Symfony\StampedeProtection("app", ' . var_export(Servers::dsn(Servers::redis()), true) . ')'),
            // Symfony's default in web requests. On the command line it has to be asked for.
            'LockRegistry' => $with('Symfony\Component\Cache\LockRegistry::compute(...)'),
        ];
    }

    private static function load(string $autoloader): string
    {
        return "require_once '{$autoloader}'; require_once " . var_export(dirname(__DIR__, 3) . '/bridge/autoload.php', true) . ';';
    }
}
