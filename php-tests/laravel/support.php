<?php

declare(strict_types=1);

namespace SLock\Testing;

use Illuminate\Cache\CacheManager;
use Illuminate\Cache\RedisStore;
use Illuminate\Config\Repository as Config;
use Illuminate\Container\Container;
use Illuminate\Filesystem\Filesystem;
use Illuminate\Redis\RedisManager;
use SLock\Bridge\Laravel\SLockServiceProvider;

require_once __DIR__ . '/../support/autoload.php';
require __DIR__ . '/App.php';

Skip::unlessExtension('mbstring', 'redis', 'pdo_sqlite');
Skip::unlessProgram('redis-server');
Skip::unless(env('LARAVEL_AUTOLOAD') !== null || is_file('/usr/share/php/Illuminate/autoload.php'), 'php-laravel-framework is not installed');

require __DIR__ . '/app/autoload.php';

/**
 * Only the cache of an application, whose default store is "slock" on the test's back end.
 *
 * @param array<string, mixed> $options Of that store.
 * @param array<string, mixed> $redis The configuration database.redis.
 */
function laravel(array $options = [], array $redis = []): CacheManager
{
    $app = new Container();
    $app['files'] = new Filesystem();
    $app['redis'] = new RedisManager($app, $redis['client'] ?? 'phpredis', $redis);
    $app['config'] = new Config(['cache' => [
        'default' => 'slock',
        'prefix' => 'cache',
        'stores' => [
            'slock' => array_diff_key($options, ['path' => null]) + ['driver' => 'slock', 'values' => 'array', 'dsn' => Backend::dsn(), 'prefix' => Backend::prefix()],
            'array' => ['driver' => 'array'],
            'file' => ['driver' => 'file', 'path' => $options['path'] ?? null],
            'redis' => ['driver' => 'redis'],
            'custom' => ['driver' => 'custom'],
        ],
    ]]);
    $app->singleton('cache', static fn(): CacheManager => new CacheManager($app));
    (new SLockServiceProvider($app))->register();

    return $app['cache'];
}

/** Another process that can call laravel(). */
function process(string $code): Child
{
    return new Child('use function SLock\Testing\laravel; require ' . var_export(__FILE__, true) . "; {$code}", [], ['memory_limit' => '32M']);
}

/**
 * The settings that name the place which Laravel's own locks have, with `grace=0`. A DSN that the bridge derives can't have that
 * option, so its first lock on a new server takes 5 seconds.
 *
 * @return array<string, string>
 */
function without_grace(RedisServer $redis): array
{
    $prefix = (new RedisStore(new RedisManager(null, 'phpredis', []), 'shop_cache_'))->getPrefix();

    return ['cache.stores.slock.dsn' => $redis->dsn(), 'cache.stores.slock.prefix' => "shop_database_{$prefix}"];
}
