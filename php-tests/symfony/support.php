<?php

declare(strict_types=1);

namespace SLock\Testing;

use App\Kernel;
use Psr\Container\ContainerInterface;
use SLock\Bridge\Symfony\SLockSemaphoreStore;
use SLock\Bridge\Symfony\SLockStore;
use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Semaphore\SemaphoreFactory;

require_once __DIR__ . '/../support/autoload.php';

Skip::unless(env('SYMFONY_AUTOLOAD') !== null || is_dir('/usr/share/php/Symfony/Component/Semaphore') && is_dir('/usr/share/php/Doctrine/DBAL'), 'no Symfony or Doctrine; run scripts/need frameworks test');
Skip::unlessProgram('redis-server');
require __DIR__ . '/app/autoload.php';

function symfony(bool $renew = true): LockFactory
{
    return new LockFactory(new SLockStore(Backend::dsn(), Backend::prefix(), $renew));
}

function semaphores(bool $renew = true): SemaphoreFactory
{
    return new SemaphoreFactory(new SLockSemaphoreStore(Backend::dsn(), Backend::prefix(), $renew));
}

/** The greatest weight that the semaphore admits now. */
function free_weight(string $name, int $limit): int
{
    for ($weight = $limit; $weight > 0; $weight--) {
        if (semaphores()->createSemaphore($name, $limit, $weight)->acquire()) {
            break;
        }
    }

    return $weight;
}

/** Another process with the same stores. */
function process(string $code, string ...$arguments): Child
{
    $imports = 'use function SLock\Testing\{semaphores, symfony}; require ' . var_export(__FILE__, true);

    return new Child("{$imports}; {$code}", $arguments, ['memory_limit' => '32M']);
}

/**
 * A copy of a Key whose state went through JSON, as Symfony's normalizer sends it.
 *
 * @template T of object
 * @param T $blank
 * @return T
 */
function with_json_state(object $blank, string $json): object
{
    (new \ReflectionProperty($blank, 'state'))->setValue($blank, json_decode($json, true));

    return $blank;
}

function json_state(object $key): string
{
    return json_encode((new \ReflectionProperty($key, 'state'))->getValue($key));
}

/** For a SKIPIF section. */
function skip_unless_console(): void
{
    Skip::unless(extension_loaded('intl') || is_file(ini_get('extension_dir') . '/intl.so'), "this PHP lacks intl, which Debian's Symfony Console needs");
}

/** Has later processes of the application in app/ use this YAML as well as their own, and a new cache. */
function configure_application(string $yaml): void
{
    putenv('APP_CONFIG=' . Scratch::file('slock.yaml', $yaml));
    putenv('APP_CACHE=' . Scratch::dir());
    putenv('APP_PREFIX=' . Backend::prefix());
    putenv('LOCK_DSN=' . env('SLOCK_TEST_DSN'));
}

/** The one line of the manual, with the test's prefix. */
function configure_bundle(string $more = ''): void
{
    configure_application("slock: { dsn: '%env(LOCK_DSN)%', prefix: '%env(APP_PREFIX)%', {$more} }");
}

/** @return list<string> PHP with what Console and a debug container need, which would slow down the other tests. */
function console_php(): array
{
    $options = [];
    foreach (['intl', 'dom'] as $extension) {
        if (!extension_loaded($extension)) {
            array_push($options, '-d', "extension={$extension}");
        }
    }

    return [...Php::command(), ...$options];
}

function console(string ...$arguments): Process
{
    return new Process([...console_php(), __DIR__ . '/app/console.php', ...$arguments]);
}

/** Boots the application in this process. app/config.yaml lists these services. */
function services(string $environment = 'prod'): ContainerInterface
{
    $kernel = new Kernel($environment, false);
    $kernel->boot();

    return $kernel->getContainer()->get('services');
}

/** Runs code in a new process of the application, which has $services and its lock factory $locks. */
function in_application(string $code): Child
{
    return process('$services = SLock\Testing\services(); $locks = $services->get("locks"); ' . $code);
}

function fpm(int $workers = 2): Fpm
{
    return new Fpm($workers, extension_loaded('dom') ? [] : ['extension' => 'dom']);
}

/** @param array<string, mixed> $query */
function visit(Fpm $fpm, string $action, array $query = []): FastCgiRequest
{
    return $fpm->request(__DIR__ . '/app/index.php', ['action' => $action, ...$query]);
}
