<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

namespace SLock;

/**
 * The methods without a return type have a tentative one in the extension, which only an extension can declare.
 *
 * @mago-expect analysis:missing-return-type(3)
 */
interface Locker
{
    /** @return int|string */
    public function lock(int|string $mutex, ?float $timeout = null);

    public function tryLock(int|string $mutex): bool;

    /** @param array<int|string> $mutexes */
    public function lockAll(array $mutexes, ?float $timeout = null): void;

    public function lockShared(int|string $mutex, ?float $timeout = null, ?int $limit = null): int|string;

    public function tryLockShared(int|string $mutex, ?int $limit = null): bool;

    /**
     * @template T
     * @param int|string|array<int|string> $mutex
     * @param callable(): T $callback
     * @return T
     */
    public function synchronized(int|string|array $mutex, callable $callback, ?float $timeout = null): mixed;

    /** @return bool */
    public function release(int|string|false|null $mutex);

    /** @return void */
    public function clean();

    public function holds(int|string $mutex): bool;

    public function remaining(int|string $mutex): ?float;

    public function extend(int|string $mutex, ?float $ttl = null): void;

    public function fence(int|string $mutex): int;

    public function detach(int|string $mutex, float $ttl): string;

    public function adopt(int|string $mutex, #[\SensitiveParameter] string $token): bool;
}
