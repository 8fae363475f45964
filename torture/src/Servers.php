<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Backend;
use SLock\Testing\HaProxy;
use SLock\Testing\MariaDb;
use SLock\Testing\Network;
use SLock\Testing\PgBouncer;
use SLock\Testing\PostgreSql;
use SLock\Testing\Proxy;
use SLock\Testing\RedisCluster;
use SLock\Testing\RedisSentinel;
use SLock\Testing\RedisServer;
use SLock\Testing\RedLock;
use SLock\Testing\Twemproxy;

use function SLock\Testing\until;

/** A scenario's running back end, and what can be done to it. Every Redis DSN has the default grace period. */
final class Servers
{
    private const OPTIONS = 'timeout=0.3';

    /**
     * @param non-empty-list<string> $dsns Where there are two, the second is for the remote workers, whom a partition cuts off.
     * @param list<Disruption> $disruptions
     */
    private function __construct(
        public readonly array $dsns,
        public readonly array $disruptions = [],
    ) {}

    public static function start(Scenario $scenario): self
    {
        return match ($scenario) {
            Scenario::Redis => self::redis($scenario->lease()),
            Scenario::RedisLease => self::cache($scenario->lease(), []),
            Scenario::RedisVolatile => self::cache($scenario->lease(), ['volatile-lru', 'volatile-ttl', 'volatile-random']),
            Scenario::RedisAllKeys => self::cache($scenario->lease(), ['allkeys-lru']),
            Scenario::RedisTwemproxy => self::twemproxy($scenario->lease()),
            Scenario::RedisHaProxy => self::haProxy($scenario->lease()),
            Scenario::Sentinel => self::sentinel($scenario->lease()),
            Scenario::Cluster => self::cluster($scenario->lease()),
            Scenario::RedLock => self::redLock($scenario->lease()),
            Scenario::Mysql => self::mysql(),
            Scenario::PostgreSql => self::postgreSql(),
            Scenario::PgBouncer => self::pgBouncer(),
            default => new self([Backend::start($scenario->backend())]),
        };
    }

    private static function redis(float $lease): self
    {
        $redis = new RedisServer([Settings::DEAF_USER]);
        $proxy = new Proxy($redis);
        $faults = new RedisFaults($lease, static fn(): array => [$redis]);

        return new self([$redis->dsn(self::OPTIONS, null), $proxy->dsn(self::OPTIONS, null)], [
            ...$faults->forgetting(),
            ...$faults->forgetting(),
            ...$faults->outages(),
            ...$faults->network(static fn(): array => [$proxy]),
        ]);
    }

    /** @param list<string> $policies The eviction policies, if any. */
    private static function cache(float $lease, array $policies): self
    {
        $redis = new RedisServer([Settings::DEAF_USER, ...($policies === [] ? [] : ['maxmemory ' . RedisFaults::MAX_MEMORY, "maxmemory-policy {$policies[0]}"])]);
        $faults = new RedisFaults($lease, static fn(): array => [$redis]);
        $evictions = $policies === [] ? [] : array_fill(0, 6, $faults->eviction($policies));

        return new self([$redis->dsn(self::OPTIONS, null)], [...$faults->forgetting(), ...$evictions]);
    }

    private static function twemproxy(float $lease): self
    {
        $proxy = new Twemproxy(settings: ['timeout' => 250, 'auto_eject_hosts' => 'true', 'server_retry_timeout' => 3000]);
        $faults = new RedisFaults($lease, static fn(): array => Dice::some($proxy->shards, 1));
        $eject = static function () use ($proxy): void {
            [$shard] = Dice::some($proxy->shards, 1);
            $shard->stop();
            Dice::sleep(0.5, 4.0);
            $shard->start();
        };
        // The proxy goes on moving keys for as long as it keeps a server out.
        $untilRejoined = static fn(Disruption $fault): Disruption => new Disruption($fault->fault, Impact::Forgetting, static function () use ($fault): void {
            ($fault->inflict)();
            Dice::sleep(3.0, 3.2);
        });

        return new self([$proxy->dsn(self::OPTIONS, null)], [
            ...array_map($untilRejoined, [...$faults->forgetting(), ...$faults->outages(), new Disruption(Fault::KillMaster, Impact::Forgetting, $eject)]),
            new Disruption(Fault::Disconnect, Impact::Outage, $proxy->restart(...)),
        ]);
    }

    private static function haProxy(float $lease): self
    {
        $master = new RedisServer();
        $replica = new RedisServer();
        $proxy = new HaProxy([$master, $replica], idle: 0.4);
        $awaitWhole = static function () use (&$master, &$replica): void {
            $replica->command('REPLICAOF', '127.0.0.1', $master->port);
            $replica->awaitReplicaOf($master);
        };
        $promote = static function () use (&$master, &$replica, $proxy): void {
            [$master, $replica] = [$replica, $master];
            $master->command('REPLICAOF', 'NO', 'ONE');
            $proxy->turnTo($master);
        };
        $awaitWhole();
        $faults = new RedisFaults($lease, static function () use (&$master): array {
            return [$master];
        }, $awaitWhole);

        return new self([$proxy->dsn(self::OPTIONS, null)], [
            ...$faults->forgetting(),
            ...$faults->outages(),
            ...$faults->failovers($promote, static fn(): mixed => null),
        ]);
    }

    private static function redLock(float $lease): self
    {
        $set = new RedLock();
        $proxies = array_map(static fn(RedisServer $node): Proxy => new Proxy($node), $set->nodes);
        $majority = new RedisFaults($lease, static fn(): array => Dice::some($set->nodes, mt_rand(3, 5)));
        $minority = new RedisFaults($lease, static fn(): array => Dice::some($set->nodes, mt_rand(1, 2)));
        $proxied = array_map(static fn(Proxy $proxy): string => $proxy->dsn(self::OPTIONS, null), $proxies);

        return new self([implode(' ', $set->dsn(self::OPTIONS, null)), implode(' ', $proxied)], [
            ...$majority->forgetting(),
            ...$minority->forgetting(),
            ...$majority->outages(),
            ...$majority->network(static fn(): array => Dice::some($proxies, mt_rand(1, 3))),
        ]);
    }

    private static function sentinel(float $lease): self
    {
        $network = Network::isAvailable() ? new Network() : null;
        $set = new RedisSentinel();
        $faults = new RedisFaults($lease, static fn(): array => [$set->master()], $set->awaitWhole(...));
        $awaitFailover = static fn(RedisServer $old): mixed => until('there is a new master', static fn(): bool => $set->master() !== $old, 60, 0.02);
        $replicasOf = static fn(RedisServer $master): array => array_values(array_filter($set->nodes, static fn(RedisServer $node): bool => $node !== $master));

        return new self(array_fill(0, $network === null ? 1 : 2, $set->dsn(self::OPTIONS, null)), [
            ...$faults->forgetting(),
            ...$faults->failovers($awaitFailover, $set->switchOver(...)),
            $faults->stalledReplica($replicasOf),
            ...($network === null ? [] : [$faults->split($network, $replicasOf, [...$set->nodes, ...$set->sentinels], [$set->sentinels[1]])]),
        ]);
    }

    private static function cluster(float $lease): self
    {
        $network = Network::isAvailable() ? new Network() : null;
        $cluster = new RedisCluster(replicas: 1, nodeTimeout: 1.0, config: [Settings::DEAF_USER]);
        $slots = array_map(static fn(string $name): int => $cluster->slotOf("sl:{$name}"), Plan::NAMES);
        // Each fault strikes the shard of a name that is always held.
        $slot = 0;
        $victim = static function () use ($cluster, $slots, &$slot): array {
            $slot = $slots[Dice::some([Plan::SLOW, Plan::LONG, Plan::LONG_SEMAPHORE], 1)[0]];

            return [$cluster->masterOf($slot)];
        };
        $awaitFailover = static function (RedisServer $old) use ($cluster, &$slot): void {
            $cluster->awaitFailover($slot, $old);
        };
        $switchOver = static function () use ($cluster, &$slot): void {
            $cluster->switchOver($slot, ...Dice::some(['FORCE', 'TAKEOVER'], mt_rand(0, 1)));
        };
        $reshard = static function () use ($cluster, $slots): void {
            foreach (Dice::some($slots, 4) as $moved) {
                $cluster->moveSlot($moved, static fn(): mixed => Dice::sleep(0.0, 0.02));
                $cluster->awaitWhole();
            }
        };
        $faults = new RedisFaults($lease, $victim, $cluster->awaitWhole(...));

        return new self(array_fill(0, $network === null ? 1 : 2, $cluster->dsn(self::OPTIONS, null)), [
            ...$faults->forgetting(),
            ...$faults->failovers($awaitFailover, $switchOver),
            $faults->stalledReplica($cluster->replicasOf(...)),
            new Disruption(Fault::Reshard, Impact::Outage, $reshard),
            ...($network === null ? [] : [$faults->split($network, $cluster->replicasOf(...), $cluster->nodes)]),
        ]);
    }

    private static function mysql(): self
    {
        $database = new MariaDb();

        return new self([$database->dsn()], [
            new Disruption(Fault::Restart, Impact::Forgetting, $database->restart(...)),
            new Disruption(Fault::Disconnect, Impact::Forgetting, static fn(): string => $database->query('KILL USER ' . MariaDb::USER)),
        ]);
    }

    private static function postgreSql(): self
    {
        $database = new PostgreSql();

        return new self([$database->dsn()], [
            new Disruption(Fault::Restart, Impact::Forgetting, $database->restart(...)),
            new Disruption(Fault::Disconnect, Impact::Forgetting, $database->disconnect(...)),
        ]);
    }

    /** In transaction mode. Some workers connect to the server itself. */
    private static function pgBouncer(): self
    {
        $database = new PostgreSql();
        $pooler = new PgBouncer($database, 'transaction', ['default_pool_size' => 50]);

        return new self([$pooler->dsn(), $database->dsn()], [
            new Disruption(Fault::Restart, Impact::Forgetting, $pooler->restart(...)),
            new Disruption(Fault::Disconnect, Impact::Forgetting, $database->disconnect(...)),
        ]);
    }
}
