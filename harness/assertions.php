<?php

declare(strict_types=1);

namespace SLock\Testing;

function check(bool $fact, string $what): void
{
    if (!$fact) {
        throw new \AssertionError("Not so: {$what}");
    }
}

function same(mixed $expected, mixed $actual, string $what = 'value'): void
{
    if ($expected !== $actual) {
        throw new \AssertionError("{$what}: expected " . var_export($expected, true) . ', got ' . var_export($actual, true));
    }
}

function contains(string $part, string $text): void
{
    check(str_contains($text, $part), "\"{$part}\" is in: {$text}");
}

function lacks(string $part, string $text): void
{
    check(!str_contains($text, $part), "\"{$part}\" is not in: {$text}");
}

function between(float $least, float $most, float $actual, string $what = 'value'): void
{
    check($least <= $actual && $actual <= $most, "{$what} {$actual} is between {$least} and {$most}");
}

/** Checks a duration by the clock alone; a Stopwatch allows for a busy machine. Valgrind and an emulated CPU get more time. */
function lasted(float $least, float $most, float $seconds): void
{
    between($least, is_slow() ? $most + 10 : $most, $seconds, 'duration');
}

/** Checks with a Stopwatch how long a call takes, and returns its result. */
function takes(float $least, float $most, callable $call): mixed
{
    $watch = new Stopwatch();
    $result = $call();
    $watch->lasted($least, $most);

    return $result;
}

/**
 * Checks that the call throws exactly that class, with these parts in its message.
 *
 * @template T of \Throwable
 * @param class-string<T> $class
 * @return T
 */
function throws(string $class, callable $call, string ...$parts): \Throwable
{
    try {
        $result = $call();
    } catch (\Throwable $thrown) {
        if ($thrown::class !== $class) {
            throw $thrown;
        }
        foreach ($parts as $part) {
            contains($part, $thrown->getMessage());
        }

        return $thrown;
    }

    throw new \AssertionError("Expected {$class}, got " . var_export($result, true));
}

/** Checks that another process cannot take any of these names. */
function held(int|string ...$names): void
{
    foreach ($names as $name) {
        check(!Peer::canTake($name), "{$name} is held");
    }
}

/** Checks that another process can take each of these names. */
function free(int|string ...$names): void
{
    foreach ($names as $name) {
        check(Peer::canTake($name), "{$name} is free");
    }
}

/** `free`, after a destructor or a request's end, which don't wait for a server. It waits far less than a lease. */
function freed(int|string ...$names): void
{
    foreach ($names as $name) {
        if (!Peer::canTake($name)) {
            check(!in_array(Backend::name(), ['shm', 'flock'], true), "{$name} is free");
            takes(0, 1, static fn() => until("{$name} is free", static fn(): bool => Peer::canTake($name)));
        }
    }
}

/** Runs the call and returns what it wrote to PHP's error log. */
function error_log_of(callable $call): string
{
    $file = Scratch::file('errors.log');
    $before = (string) ini_set('error_log', $file);
    try {
        $call();
    } finally {
        ini_set('error_log', $before);
    }

    return (string) file_get_contents($file);
}

/** A test's last line. */
function done(): void
{
    say(Backend::$mustRefuse ? 'No UnsupportedException was thrown.' : 'ok');
}
