<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A Redis Cluster of masters that share the slots evenly. */
final class RedisCluster
{
    private const SLOTS = 16_384;

    /** @var list<RedisServer> */
    public readonly array $nodes;

    public function __construct(int $masters = 3)
    {
        $nodes = [];
        $firstBus = free_port();
        for ($index = 0; $index < $masters; $index++) {
            $bus = $index === 0 ? $firstBus : free_port();
            $node = new RedisServer(['cluster-enabled yes', "cluster-port {$bus}"]);
            $nodes[] = $node;
            $node->command('CLUSTER', 'SET-CONFIG-EPOCH', $index + 1);
            $node->command('CLUSTER', 'ADDSLOTSRANGE', intdiv($index * self::SLOTS, $masters), intdiv(($index + 1) * self::SLOTS, $masters) - 1);
            $node->command('CLUSTER', 'MEET', '127.0.0.1', $nodes[0]->port, $firstBus);
        }
        foreach ($nodes as $node) {
            until('the cluster is up', static fn(): bool => str_contains((string) $node->command('CLUSTER', 'INFO'), 'cluster_state:ok'));
        }
        $this->nodes = $nodes;
    }

    public function dsn(): string
    {
        return 'redis+cluster://' . implode(',', array_map(static fn(RedisServer $node): string => $node->address(), $this->nodes));
    }
}
