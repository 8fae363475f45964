<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A master, its replicas and the Sentinels that watch them. */
final class RedisSentinel
{
    public const MASTER = 'locks';

    /** @var non-empty-list<RedisServer> The first starts as the master. */
    public readonly array $nodes;

    /** @var non-empty-list<RedisServer> */
    public readonly array $sentinels;

    /** @param float $downAfter Seconds of silence after which the Sentinels replace the master. */
    public function __construct(
        int $replicas = 1,
        int $sentinels = 3,
        private readonly ?string $password = null,
        private readonly ?string $sentinelPassword = null,
        float $downAfter = 1.0,
    ) {
        $master = new RedisServer(password: $password);
        $nodes = [$master];
        while (count($nodes) <= $replicas) {
            $replica = new RedisServer(["replicaof 127.0.0.1 {$master->port}"], $password);
            $replica->awaitReplicaOf($master);
            $nodes[] = $replica;
        }
        $this->nodes = $nodes;

        $name = self::MASTER;
        $config = [
            "sentinel monitor {$name} 127.0.0.1 {$master->port} " . (intdiv($sentinels, 2) + 1),
            "sentinel down-after-milliseconds {$name} " . (int) ($downAfter * 1000),
            "sentinel failover-timeout {$name} 3000",
            ...($password === null ? [] : ["sentinel auth-pass {$name} \"" . addcslashes($password, '"\\') . '"']),
        ];
        $this->sentinels = array_map(static fn(): RedisServer => new RedisServer($config, $sentinelPassword), range(1, $sentinels));
        foreach ($this->sentinels as $sentinel) {
            until('the Sentinels know all nodes and each other', static fn(): bool => str_contains(
                (string) $sentinel->command('INFO', 'sentinel'),
                "slaves={$replicas},sentinels={$sentinels}",
            ));
        }
    }

    /** See redis_dsn() for the arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0): string
    {
        $login = $this->password === null ? '' : ':' . rawurlencode($this->password) . '@';
        $hosts = implode(',', array_map(static fn(RedisServer $node): string => $node->address(), $this->sentinels));
        $query = $this->sentinelPassword === null ? '' : '?sentinel_password=' . rawurlencode($this->sentinelPassword);

        return redis_dsn("redis+sentinel://{$login}{$hosts}/" . self::MASTER . $query, $options, $grace);
    }

    /** Has the first Sentinel replace a running master, as soon as it finds a replica fit for that. */
    public function switchOver(): void
    {
        until('a replica can be promoted', function (): bool {
            try {
                return $this->sentinels[0]->command('SENTINEL', 'FAILOVER', self::MASTER) !== null;
            } catch (\RuntimeException $refusal) {
                return str_starts_with($refusal->getMessage(), 'NOGOODSLAVE') ? false : throw $refusal;
            }
        });
    }

    /** Returns once all Sentinels name one master and see every other node as its replica, in sync. */
    public function awaitWhole(): void
    {
        until('the Sentinels see one master and its replicas', function (): bool {
            $master = $this->master();
            foreach ($this->sentinels as $sentinel) {
                $replicas = json_encode($sentinel->command('SENTINEL', 'REPLICAS', self::MASTER), JSON_THROW_ON_ERROR);
                $inSync = preg_match_all("/\"flags\",\"slave\"[^]]*\"master-link-status\",\"ok\"[^]]*\"master-port\",\"{$master->port}\"/", $replicas);
                if ($inSync !== count($this->nodes) - 1 || !str_contains((string) $sentinel->command('INFO', 'sentinel'), "status=ok,address={$master->address()},")) {
                    return false;
                }
            }

            return substr_count((string) $master->command('INFO', 'replication'), 'state=online') === count($this->nodes) - 1;
        }, 60, 0.1);
    }

    /** The node that the first Sentinel names. */
    public function master(): RedisServer
    {
        $ports = array_map(static function (RedisServer $sentinel): int {
            /** @var array{string, string} $address */
            $address = $sentinel->command('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', self::MASTER);

            return (int) $address[1];
        }, $this->sentinels);
        sort($ports);

        return array_column($this->nodes, null, 'port')[$ports[intdiv(count($ports), 2)]];
    }
}
