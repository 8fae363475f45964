<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * Keeps an SLock for one call. The extension refuses to lock through a temporary object, which some tests mean to do.
 *
 * @mixin \SLock
 */
final class Brief
{
    public function __construct(
        private readonly \SLock $lock,
    ) {}

    /** @param array<array-key, mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        return $this->lock->{$method}(...$arguments);
    }
}
