<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

/**
 * What a store's entry in config/cache.php says about its locks.
 *
 * @internal
 */
final class Options
{
    /**
     * @param string|list<string>|null $dsn
     * @param ?Transactions $transactions Null if locks are to ignore them.
     */
    public function __construct(
        #[\SensitiveParameter]
        public readonly string|array|null $dsn,
        public readonly ?string $prefix,
        public readonly bool $renew,
        public readonly ?Transactions $transactions = null,
    ) {}

    /** @return array<string, string|bool|null> All but the DSN, which may hold a password. */
    public function __debugInfo(): array
    {
        return ['prefix' => $this->prefix, 'renew' => $this->renew];
    }
}
