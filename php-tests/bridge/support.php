<?php

declare(strict_types=1);

namespace SLock\Testing;

use Illuminate\Cache\CacheManager;
use Illuminate\Config\Repository as Config;
use Illuminate\Container\Container;
use Illuminate\Filesystem\Filesystem;
use SLock\Bridge\Laravel\SLockServiceProvider;
use SLock\Bridge\Symfony\SLockStore;
use Symfony\Component\Lock\LockFactory;

if (!function_exists(__NAMESPACE__ . '\say')) {
    require __DIR__ . '/../support/autoload.php';
}
require_once __DIR__ . '/../support/Skip.php';
require __DIR__ . '/../../bridge/autoload.php';

// Debian's frameworks serve every PHP under test, including those that deprecate what they do.
set_include_path(get_include_path() . ':/usr/share/php');
set_error_handler(static fn(int $_level, string $_text, string $file): bool => str_starts_with($file, '/usr/share/php/'), E_DEPRECATED);
foreach (['Symfony/Component/Lock', 'Illuminate/Bus', 'Illuminate/Cache', 'Illuminate/Config', 'Illuminate/Container', 'Illuminate/Filesystem'] as $library) {
    Skip::unlessLibrary("{$library}/autoload.php");
    require_once "{$library}/autoload.php";
}
Skip::unlessProgram('redis-server');

/** Runs the test on each of these back ends, by default shm and Redis. */
function on_back_ends(callable $test, string ...$names): void
{
    foreach ($names ?: ['shm', 'redis'] as $name) {
        Backend::choose($name, Backend::start($name));
        putenv('SLOCK_TEST_CACHE=' . Scratch::dir());
        $test();
    }
}

/** @return list<string> Those of the names that another process cannot take, on the current back end. */
function busy(string ...$names): array
{
    $probe = new Peer();
    $busy = array_values(array_filter($names, static fn(string $name): bool => !$probe->tryLock($name)));
    $probe->finish();

    return $busy;
}

/** Checks that the names become free, after a destructor or a request's end. Neither waits for a server's reply. */
function soon_free(string ...$names): void
{
    $probe = new Peer();
    $probe->lockAll($names, in_array(Backend::name(), ['shm', 'flock'], true) ? 0 : 1);
    $probe->clean();
    $probe->finish();
}

function symfony(bool $renew = true): LockFactory
{
    return new LockFactory(new SLockStore(Backend::dsn(), Backend::prefix(), $renew));
}

/**
 * The cache of an application whose default store is "slock", set up by the service provider.
 *
 * @param array<string, mixed> $options
 */
function laravel(array $options = []): CacheManager
{
    $app = new Container();
    $app['files'] = new Filesystem();
    $app['config'] = new Config(['cache' => [
        'default' => 'slock',
        'stores' => [
            'slock' => $options + ['driver' => 'slock', 'values' => 'file', 'dsn' => Backend::dsn(), 'prefix' => Backend::prefix()],
            'file' => ['driver' => 'file', 'path' => env('SLOCK_TEST_CACHE')],
            'array' => ['driver' => 'array'],
        ],
    ]]);
    $app->singleton('cache', static fn(): CacheManager => new CacheManager($app));
    (new SLockServiceProvider($app))->register();

    return $app['cache'];
}

/** Another process of the same application. */
function process(string $code, string ...$arguments): Child
{
    $imports = 'use function SLock\Testing\{laravel, symfony}; require ' . var_export(__FILE__, true);

    return new Child("{$imports}; {$code}", $arguments, ['memory_limit' => '32M']);
}
