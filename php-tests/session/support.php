<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/../support/autoload.php';
require_once __DIR__ . '/../../bridge/autoload.php';

Skip::unlessExtension('session');
Skip::unlessProgram('redis-server');

const SESSION_ID = 'Secret0123456789abcdefghijklmn';

/** The name that the manual gives to a session's lock. */
function lock_of(string $id = SESSION_ID): string
{
    return 'session/' . substr(hash('sha256', $id), 0, 32);
}

/** Code that registers a LockingHandler on the test's back end, around the handler that this expression makes. */
function wrap(string $handler = 'new SLock\Testing\PlainHandler()', string $arguments = '', bool $atShutdown = true): string
{
    $locks = var_export(Backend::dsn(), true) . ', prefix: ' . var_export(Backend::prefix(), true);

    return register("new SLock\\Bridge\\Session\\LockingHandler({$handler}, {$locks}, {$arguments})", $atShutdown);
}

/** Code that registers this handler as it is, and chooses SESSION_ID. */
function register(string $handler, bool $atShutdown = true): string
{
    $files = [__DIR__ . '/../../bridge/autoload.php', __DIR__ . '/PlainHandler.php', __DIR__ . '/StrictHandler.php'];
    $load = implode('', array_map(static fn(string $file): string => 'require_once ' . var_export($file, true) . ';', $files));

    return "{$load} session_set_save_handler(\$handler = {$handler}, " . var_export($atShutdown, true) . '); session_id("' . SESSION_ID . '");';
}

/**
 * Settings for sessions in a new folder, without headers, so that a script may print before it starts one.
 *
 * @param array<string, string|int> $more
 * @return array<string, string|int>
 */
function session_ini(array $more = []): array
{
    return $more + ['session.save_path' => Scratch::dir(), 'session.use_cookies' => 0, 'session.cache_limiter' => '', 'session.gc_probability' => 0];
}

/**
 * What PlainHandler or PHP's files module has stored.
 *
 * @param array<string, string|int> $ini
 */
function stored(array $ini, string $id = SESSION_ID): ?string
{
    $file = "{$ini['session.save_path']}/sess_{$id}";
    clearstatcache();

    return is_file($file) ? (string) file_get_contents($file) : null;
}

/** @param array<string, string|int> $ini */
function store(array $ini, string $data): void
{
    file_put_contents("{$ini['session.save_path']}/sess_" . SESSION_ID, $data);
}
