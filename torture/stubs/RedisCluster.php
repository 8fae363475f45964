<?php

// For Mago only: its own stubs of phpredis lack this class.

declare(strict_types=1);

final class RedisCluster
{
    /** @param array<string> $seeds */
    public function __construct(?string $name, array $seeds, float $timeout, float $readTimeout) {}
}
