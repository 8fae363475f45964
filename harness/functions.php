<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Seconds after which a handshake counts as failed. */
const PATIENCE = 30.0;

/** Seconds of a lease or other limit that must stand for a few steps of a test, or be renewed, and that the test then outlasts. */
const LEASE = 1.5;

/** An SLock on the test's back end and prefix. Takes the constructor's named arguments. */
function new_lock(mixed ...$options): \SLock
{
    return new \SLock(...$options + ['dsn' => Backend::dsn(), 'prefix' => Backend::prefix()]);
}

/** For one call, after which the object is destroyed and its locks are released. */
function briefly(\SLock $lock): Brief
{
    return new Brief($lock);
}

/** Prints one line. In a Child, the parent reads it. */
function say(string|int|float $line): void
{
    // One write, so that the lines of processes that share a pipe don't mix.
    echo "{$line}\n";
}

/** In a Child: waits for the parent's next line. Null once the parent has closed the pipe. */
function hear(): ?string
{
    $line = fgets(STDIN);

    return $line === false ? null : rtrim($line, "\n");
}

/** Seconds on a monotonic clock that all processes share. */
function now(): float
{
    return (float) hrtime(true) / 1e9;
}

/**
 * Polls until the condition holds.
 *
 * @param callable(): mixed $condition
 */
function until(string $what, callable $condition, float $timeout = PATIENCE, float $interval = 0.002): void
{
    $deadline = now() + $timeout;
    while (!$condition()) {
        if (now() > $deadline) {
            throw new \RuntimeException("Waited {$timeout} s in vain until {$what}.");
        }
        usleep((int) ($interval * 1e6));
    }
}

/** A loopback port below the ephemeral range, so that no client takes it while its server restarts. */
function free_port(): int
{
    while (true) {
        $port = random_int(10_000, 32_000);
        $socket = Scratch::reservePort($port) ? quietly(static fn(): mixed => stream_socket_server("tcp://127.0.0.1:{$port}")) : false;
        if ($socket !== false) {
            fclose($socket);

            return $port;
        }
    }
}

/**
 * A Redis DSN with these options, and with `grace=0`, so that a new server grants locks at once.
 *
 * @param string $options Such as "timeout=0.2&db=1". A leading "?" or "&" is ignored, and a `grace` among them wins.
 * @param ?float $grace Null leaves the option out, which gives SLock's default. So does SLOCK_TEST_NO_GRACE.
 */
function redis_dsn(string $dsn, string $options = '', ?float $grace = 0.0): string
{
    $addGrace = $grace !== null && env('SLOCK_TEST_NO_GRACE') === null && preg_match('/(^|[?&])grace=/', $dsn . '&' . $options) === 0;
    $query = implode('&', array_filter([ltrim($options, '?&'), $addGrace ? "grace={$grace}" : '']));

    return $query === '' ? $dsn : $dsn . (str_contains($dsn, '?') ? '&' : '?') . $query;
}

/** @return resource|null A connection to a loopback port; null if nothing listens there. */
function connect(int $port): mixed
{
    $socket = quietly(static fn(): mixed => stream_socket_client("tcp://127.0.0.1:{$port}"));

    return $socket === false ? null : $socket;
}

/**
 * Runs a call whose failure shows in its result, without PHP's warning.
 *
 * @template T
 * @param callable(): T $call
 * @return T
 */
function quietly(callable $call): mixed
{
    set_error_handler(static fn(): bool => true);
    try {
        return $call();
    } finally {
        restore_error_handler();
    }
}

/** The path of a program on PATH, in an sbin folder, or where Debian keeps PostgreSQL's. */
function which(string $program): ?string
{
    $folders = [...explode(':', (string) getenv('PATH')), '/usr/local/sbin', '/usr/sbin', ...(glob('/usr/lib/postgresql/*/bin') ?: [])];
    foreach (str_contains($program, '/') ? [dirname($program)] : $folders as $folder) {
        $path = $folder . '/' . basename($program);
        if (is_file($path) && is_executable($path)) {
            return $path;
        }
    }

    return null;
}

/** Whether PHP runs under Valgrind or on an emulated CPU. */
function is_slow(): bool
{
    return (env('SLOCK_TEST_VALGRIND') ?? env('SLOCK_TEST_EMULATED')) !== null;
}

/** The variable's value; null if it is unset or empty. */
function env(string $name): ?string
{
    $value = getenv($name);

    return $value === false || $value === '' ? null : $value;
}
