<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Backend;
use SLock\Testing\MariaDb;
use SLock\Testing\Mishap;
use SLock\Testing\Proxy;
use SLock\Testing\RedisCluster;
use SLock\Testing\RedisSentinel;
use SLock\Testing\RedisServer;
use SLock\Testing\RedLock;

use function SLock\Testing\dsns;
use function SLock\Testing\move_slot;
use function SLock\Testing\slot_of;
use function SLock\Testing\until;

/** A scenario's running back end, and what can be done to it. */
final class Servers
{
    private const OPTIONS = '?timeout=0.3';

    /**
     * @param non-empty-list<string> $dsns Where there are two, the second passes through proxies.
     * @param list<Disruption> $disruptions
     */
    private function __construct(
        public readonly array $dsns,
        public readonly array $disruptions = [],
    ) {}

    public static function start(Scenario $scenario): self
    {
        return match ($scenario) {
            Scenario::Redis => self::redis(),
            Scenario::Sentinel => self::sentinel(),
            Scenario::Cluster => self::cluster(),
            Scenario::RedLock => self::redLock(),
            Scenario::Mysql => self::mysql(),
            default => new self([Backend::start($scenario->backend())]),
        };
    }

    private static function redis(): self
    {
        $redis = new RedisServer();
        $proxy = new Proxy($redis);

        return new self([$redis->dsn(self::OPTIONS), $proxy->dsn(self::OPTIONS)], [
            new Disruption(Fault::Restart, $redis->restart(...), forgets: true),
            new Disruption(Fault::FlushScripts, static fn(): mixed => $redis->command('SCRIPT', 'FLUSH')),
            new Disruption(Fault::Disconnect, static fn(): mixed => $redis->command('CLIENT', 'KILL', 'TYPE', 'normal')),
            ...self::outages([$redis], [$proxy], 1),
        ]);
    }

    private static function redLock(): self
    {
        $nodes = (new RedLock())->nodes;
        $proxies = array_map(static fn(RedisServer $node): Proxy => new Proxy($node), $nodes);
        $restart = static function () use ($nodes): void {
            foreach (Dice::some($nodes, mt_rand(1, 2)) as $node) {
                $node->restart();
            }
        };

        return new self([implode(' ', dsns($nodes, self::OPTIONS)), implode(' ', dsns($proxies, self::OPTIONS))], [
            new Disruption(Fault::Restart, $restart),
            ...self::outages($nodes, $proxies, 3),
        ]);
    }

    private static function sentinel(): self
    {
        $set = new RedisSentinel();

        return new self([$set->dsn(self::OPTIONS)], [
            self::failover($set, Fault::KillMaster, static fn(RedisServer $old): mixed => $old->stop(), static fn(RedisServer $old): mixed => $old->start()),
            self::failover($set, Fault::FreezeMaster, static fn(RedisServer $old): mixed => $old->freeze(), static fn(RedisServer $old): mixed => $old->thaw()),
            self::failover($set, Fault::Switchover, $set->switchOver(...), static fn(): mixed => null),
        ]);
    }

    private static function cluster(): self
    {
        $cluster = new RedisCluster();
        $reshard = static function () use ($cluster): void {
            foreach (Plan::NAMES as $name) {
                move_slot($cluster, slot_of($cluster, "sl:{$name}"), static fn(): mixed => Dice::sleep(0.0, 0.02));
            }
        };

        return new self([$cluster->dsn(self::OPTIONS)], [
            new Disruption(Fault::Reshard, $reshard),
            new Disruption(Fault::Freeze, static fn(): mixed => self::freeze(Dice::some($cluster->nodes, 1))),
        ]);
    }

    private static function mysql(): self
    {
        $database = new MariaDb();

        return new self([$database->dsn()], [
            new Disruption(Fault::Restart, $database->restart(...), forgets: true),
            new Disruption(Fault::Disconnect, static fn(): string => $database->query('KILL USER ' . MariaDb::USER), forgets: true),
        ]);
    }

    /**
     * @param list<RedisServer> $nodes
     * @param list<Proxy> $proxies
     * @param int $most How many may fail at once.
     * @return list<Disruption>
     */
    private static function outages(array $nodes, array $proxies, int $most): array
    {
        $impair = static function (Mishap $mishap, int $times) use ($proxies, $most): void {
            $chosen = Dice::some($proxies, mt_rand(1, $most));
            array_map(static fn(Proxy $proxy): mixed => $proxy->inflict($mishap, '//', $times), $chosen);
            self::outage();
            array_map(static fn(Proxy $proxy): int => $proxy->mend(), $chosen);
        };

        return [
            new Disruption(Fault::Freeze, static fn(): mixed => self::freeze(Dice::some($nodes, mt_rand(1, $most)))),
            new Disruption(Fault::Cut, static fn(): mixed => $impair(Mishap::Withhold, PHP_INT_MAX)),
            new Disruption(Fault::LoseReplies, static fn(): mixed => $impair(Mishap::LoseReply, 50)),
        ];
    }

    /** @param list<RedisServer> $nodes */
    private static function freeze(array $nodes): void
    {
        array_map(static fn(RedisServer $node): mixed => $node->freeze(), $nodes);
        self::outage();
        array_map(static fn(RedisServer $node): mixed => $node->thaw(), $nodes);
    }

    /** Lasts less than a lease about as often as more. */
    private static function outage(): void
    {
        Dice::sleep(0.1, 2 * Scenario::Redis->lease());
    }

    /**
     * The old master comes back believing that it still is one, until the Sentinels demote it.
     *
     * @param \Closure(RedisServer): mixed $depose
     * @param \Closure(RedisServer): mixed $revive
     */
    private static function failover(RedisSentinel $set, Fault $fault, \Closure $depose, \Closure $revive): Disruption
    {
        $inflict = static function () use ($set, $depose, $revive): void {
            $old = $set->master();
            $depose($old);
            until('there is a new master', static fn(): bool => $set->master() !== $old, 60);
            $revive($old);
            foreach ($set->sentinels as $sentinel) {
                until('the old master is a replica', static fn(): bool => self::seesReplica($sentinel, $old), 60);
            }
        };

        return new Disruption($fault, $inflict, forgets: true);
    }

    private static function seesReplica(RedisServer $sentinel, RedisServer $replica): bool
    {
        usleep(50_000);
        $replicas = json_encode($sentinel->command('SENTINEL', 'REPLICAS', RedisSentinel::MASTER), JSON_THROW_ON_ERROR);

        return preg_match("/\"port\",\"{$replica->port}\".*\"flags\",\"slave\".*\"master-link-status\",\"ok\"/", $replicas) === 1;
    }
}
