<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Independent Redis servers. */
final class RedLock
{
    /** @var non-empty-list<RedisServer> */
    public readonly array $nodes;

    public function __construct(int $nodes = 5)
    {
        $this->nodes = array_map(static fn(): RedisServer => new RedisServer(), range(1, $nodes));
    }

    /** @return list<string> See redis_dsn() for the arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0): array
    {
        return array_map(static fn(RedisServer $node): string => $node->dsn($options, $grace), $this->nodes);
    }
}
