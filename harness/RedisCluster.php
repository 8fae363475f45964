<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A Redis Cluster whose masters share the slots evenly. With one master, its node also serves as an endpoint that is a cluster inside. */
final class RedisCluster
{
    private const SLOTS = 16_384;

    /** @var list<RedisServer> Those that start as masters, then their replicas. */
    public readonly array $nodes;

    /** @var array<int, string> Each node's id, by port. */
    private array $ids = [];

    /**
     * @param int $replicas For each master. A failover from a dead master needs three masters.
     * @param float $nodeTimeout Seconds of silence after which a master is replaced.
     * @param list<string> $config Lines of redis.conf for every node.
     */
    public function __construct(int $masters = 3, private readonly int $replicas = 0, float $nodeTimeout = 15.0, array $config = [])
    {
        // A replica is promoted however long ago it heard from its master, which with a short timeout is soon too long.
        array_push($config, 'cluster-enabled yes', 'cluster-node-timeout ' . (int) ($nodeTimeout * 1000), 'cluster-replica-validity-factor 0', 'cluster-allow-replica-migration no');
        [$nodes, $buses] = [[], []];
        for ($index = 0; $index < $masters * (1 + $replicas); $index++) {
            $bus = free_port();
            $node = new RedisServer([...$config, "cluster-port {$bus}"]);
            // Nodes ping each other twice in a timeout, so a short one spreads the news of the set-up sooner.
            $node->command('CONFIG', 'SET', 'cluster-node-timeout', (int) (min(3.0, $nodeTimeout) * 1000));
            $this->ids[$node->port] = (string) $node->command('CLUSTER', 'MYID');
            $node->command('CLUSTER', 'SET-CONFIG-EPOCH', $index + 1);
            if ($index < $masters) {
                $node->command('CLUSTER', 'ADDSLOTSRANGE', intdiv($index * self::SLOTS, $masters), intdiv(($index + 1) * self::SLOTS, $masters) - 1);
            }
            foreach ($buses as $port => $otherBus) {
                $node->command('CLUSTER', 'MEET', '127.0.0.1', $port, $otherBus);
            }
            $buses[$node->port] = $bus;
            $nodes[] = $node;
        }
        $this->nodes = $nodes;
        foreach (array_slice($nodes, $masters) as $index => $replica) {
            $master = $this->ids[$nodes[$index % $masters]->port];
            until('the replica knows its master', static fn(): bool => str_contains((string) $replica->command('CLUSTER', 'NODES'), $master));
            $replica->command('CLUSTER', 'REPLICATE', $master);
        }
        $this->awaitWhole();
        foreach ($nodes as $node) {
            $node->command('CONFIG', 'SET', 'cluster-node-timeout', (int) ($nodeTimeout * 1000));
        }
    }

    /** See redis_dsn() for the arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0): string
    {
        return redis_dsn('redis+cluster://' . implode(',', array_map(static fn(RedisServer $node): string => $node->address(), $this->nodes)), $options, $grace);
    }

    public function slotOf(string $key): int
    {
        return (int) $this->witness()->command('CLUSTER', 'KEYSLOT', $key);
    }

    /** The master that serves a slot, according to a node that is neither stopped nor frozen. */
    public function masterOf(int $slot): RedisServer
    {
        foreach ($this->ranges() as [$first, $last, $master]) {
            if ($first <= $slot && $slot <= $last) {
                return $master;
            }
        }

        throw new \RuntimeException("No node serves slot {$slot}.");
    }

    /** @return list<RedisServer> */
    public function masters(): array
    {
        $masters = array_column($this->ranges(), 2);

        return array_values(array_filter($this->nodes, static fn(RedisServer $node): bool => in_array($node, $masters, true)));
    }

    /** @return list<RedisServer> */
    public function replicasOf(RedisServer $master): array
    {
        $lines = implode("\n", (array) $this->witness()->command('CLUSTER', 'REPLICAS', $this->ids[$master->port]));

        return array_values(array_filter($this->nodes, static fn(RedisServer $node): bool => str_contains($lines, " {$node->address()}@")));
    }

    /**
     * Promotes the first replica of the slot's master, and returns it once it serves the slot.
     *
     * @param string ...$mode FORCE does not wait for the old master's last writes; TAKEOVER does not hold an election either.
     */
    public function switchOver(int $slot, string ...$mode): RedisServer
    {
        $old = $this->masterOf($slot);
        $this->replicasOf($old)[0]->command('CLUSTER', 'FAILOVER', ...$mode);

        return $this->awaitFailover($slot, $old);
    }

    /** Returns the slot's new master, once there is one. Stop or freeze the old one first. */
    public function awaitFailover(int $slot, RedisServer $old): RedisServer
    {
        until("slot {$slot} has a new master", fn(): bool => $this->masterOf($slot) !== $old, interval: 0.02);

        return $this->masterOf($slot);
    }

    /** Returns once all nodes are up and agree on their roles, and all replicas are in sync. */
    public function awaitWhole(): void
    {
        until('the cluster is whole', function (): bool {
            $views = [];
            foreach ($this->nodes as $node) {
                $lines = explode("\n", trim(str_replace('myself,', '', (string) $node->command('CLUSTER', 'NODES'))));
                sort($lines);
                // Leaves out the times of the last ping and pong, and the epoch.
                $views[] = implode("\n", (array) preg_replace('/ \d+ \d+ \d+ (?=connected)/', ' ', $lines));
                if (!str_contains((string) $node->command('CLUSTER', 'INFO'), 'cluster_state:ok') || str_contains((string) $node->command('INFO', 'replication'), 'master_link_status:down')) {
                    return false;
                }
            }
            $replicas = intdiv(count($this->nodes) * $this->replicas, 1 + $this->replicas);

            return count(array_unique($views)) === 1 && substr_count($views[0], ' slave ') === $replicas && preg_match('/fail|handshake|disconnected/', $views[0]) === 0;
        }, interval: 0.05);
    }

    /**
     * Moves a slot to the next master, one key at a time.
     *
     * @param callable(): mixed $meanwhile Runs before each key moves, and after the last.
     */
    public function moveSlot(int $slot, callable $meanwhile): void
    {
        [$from, $masters] = [$this->masterOf($slot), $this->masters()];
        $to = $masters[((int) array_search($from, $masters, true) + 1) % count($masters)];
        $to->command('CLUSTER', 'SETSLOT', $slot, 'IMPORTING', $this->ids[$from->port]);
        $from->command('CLUSTER', 'SETSLOT', $slot, 'MIGRATING', $this->ids[$to->port]);
        $meanwhile();
        while (($keys = (array) $from->command('CLUSTER', 'GETKEYSINSLOT', $slot, 1)) !== []) {
            $from->command('MIGRATE', '127.0.0.1', $to->port, (string) $keys[0], 0, 5000, 'REPLACE');
            $meanwhile();
        }
        foreach ([$to, ...$masters] as $node) {
            $node->command('CLUSTER', 'SETSLOT', $slot, 'NODE', $this->ids[$to->port]);
        }
    }

    /** @return list<array{int, int, RedisServer}> The first and last slot of each range, and its master. */
    private function ranges(): array
    {
        /** @var list<array{int, int, array{string, int}}> $ranges */
        $ranges = $this->witness()->command('CLUSTER', 'SLOTS');
        $byPort = array_column($this->nodes, null, 'port');

        return array_map(static fn(array $range): array => [$range[0], $range[1], $byPort[$range[2][1]]], $ranges);
    }

    private function witness(): RedisServer
    {
        foreach ($this->nodes as $node) {
            if ($node->process->running() && !$node->process->frozen()) {
                return $node;
            }
        }

        throw new \RuntimeException('No node of the cluster is running.');
    }
}
