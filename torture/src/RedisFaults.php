<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Mishap;
use SLock\Testing\Network;
use SLock\Testing\Proxy;
use SLock\Testing\RedisClient;
use SLock\Testing\RedisServer;

use function SLock\Testing\until;

/** What can be done to Redis servers, whatever they are part of. */
final class RedisFaults
{
    /** Of a server that evicts. It holds a few dozen fillers, so that locks are as likely to go as they are. */
    public const MAX_MEMORY = 12 << 20;

    private const FILLER = 256 << 10;
    private const CANARIES = ['canary:1', 'canary:2', 'canary:3', 'canary:4'];

    /**
     * @param \Closure(): list<RedisServer> $victims Chooses the servers for one fault.
     * @param ?\Closure(): void $awaitWhole Returns once replicas and roles have settled.
     */
    public function __construct(
        private readonly float $lease,
        private readonly \Closure $victims,
        private readonly ?\Closure $awaitWhole = null,
    ) {}

    /** @return list<Disruption> */
    public function forgetting(): array
    {
        $flush = static fn(RedisServer $node): mixed => $node->command(mt_rand(0, 1) === 0 ? 'FLUSHDB' : 'FLUSHALL');
        $restart = static fn(RedisServer $node): mixed => $node->restart();

        return [
            $this->fault(Fault::Flush, Impact::Forgetting, static fn(array $nodes): mixed => self::onceOrTwice($flush, $nodes)),
            $this->fault(Fault::Restart, Impact::Forgetting, static fn(array $nodes): mixed => self::onceOrTwice($restart, $nodes)),
            $this->fault(Fault::Stall, Impact::Forgetting, fn(array $nodes): mixed => $this->freeze($nodes, 1.1, 2.5)),
            $this->fault(Fault::Pause, Impact::Forgetting, $this->pause(...)),
        ];
    }

    /** @return list<Disruption> */
    public function outages(): array
    {
        $each = static fn(string ...$words): \Closure => static fn(array $nodes): array => array_map(static fn(RedisServer $node): mixed => $node->command(...$words), $nodes);

        return [
            $this->fault(Fault::Freeze, Impact::Outage, fn(array $nodes): mixed => $this->freeze($nodes, 0.1, 1.0)),
            $this->fault(Fault::FlushScripts, Impact::Outage, $each('SCRIPT', 'FLUSH')),
            $this->fault(Fault::Disconnect, Impact::Outage, static fn(array $nodes): array => [$each('CLIENT', 'KILL', 'TYPE', 'pubsub')($nodes), $each('CLIENT', 'KILL', 'TYPE', 'normal')($nodes)]),
        ];
    }

    /**
     * Half of these end well within a lease, and so excuse no overlap.
     *
     * @param \Closure(): list<Proxy> $proxies Chooses the proxies for one fault.
     * @return list<Disruption>
     */
    public function network(\Closure $proxies): array
    {
        $cut = static fn(Proxy $proxy): mixed => $proxy->cut();
        $loseReplies = static fn(Proxy $proxy): mixed => $proxy->inflict(Mishap::LoseReply, '//', 50);
        $impair = fn(\Closure $begin, float $least, float $most): \Closure => function () use ($proxies, $begin, $least, $most): void {
            $chosen = $proxies();
            array_map($begin, $chosen);
            Dice::sleep($least * $this->lease, $most * $this->lease);
            array_map(static fn(Proxy $proxy): int => $proxy->mend(), $chosen);
        };

        return [
            new Disruption(Fault::Cut, Impact::Outage, $impair($cut, 0.1, 0.4)),
            new Disruption(Fault::Cut, Impact::CutOff, $impair($cut, 1.1, 2.0)),
            new Disruption(Fault::LoseReplies, Impact::Outage, $impair($loseReplies, 0.1, 0.4)),
            new Disruption(Fault::LoseReplies, Impact::CutOff, $impair($loseReplies, 1.1, 2.0)),
        ];
    }

    /** @param non-empty-list<string> $policies */
    public function eviction(array $policies): Disruption
    {
        return $this->fault(Fault::Evict, Impact::Forgetting, static function (array $nodes) use ($policies): void {
            foreach ($nodes as $node) {
                $node->command('CONFIG', 'SET', 'maxmemory-policy', Dice::some($policies, 1)[0]);
                self::overfill(new RedisClient($node->port));
            }
        });
    }

    /**
     * The old master comes back believing that it still is one, until it is demoted.
     *
     * @param \Closure(RedisServer): mixed $awaitFailover
     * @param \Closure(): mixed $switchOver
     * @return list<Disruption>
     */
    public function failovers(\Closure $awaitFailover, \Closure $switchOver): array
    {
        $failover = fn(Fault $fault, \Closure $depose, \Closure $revive): Disruption => $this->fault(
            $fault,
            Impact::Forgetting,
            static function (array $nodes) use ($depose, $awaitFailover, $revive): void {
                $depose($nodes[0]);
                $awaitFailover($nodes[0]);
                // Sometimes it is back within the new master's grace period, and sometimes after.
                Dice::sleep(0.0, 3.0);
                $revive($nodes[0]);
            },
        );

        return [
            $failover(Fault::KillMaster, static fn(RedisServer $old): mixed => $old->stop(), static fn(RedisServer $old): mixed => $old->start()),
            $failover(Fault::FreezeMaster, static fn(RedisServer $old): mixed => $old->freeze(), static fn(RedisServer $old): mixed => $old->thaw()),
            $failover(Fault::Switchover, static fn(): mixed => $switchOver(), static fn(): mixed => null),
        ];
    }

    /**
     * Cuts a master off together with the remote workers, until after its replica's grace period or a little less.
     *
     * @param \Closure(RedisServer): list<RedisServer> $replicasOf
     * @param list<RedisServer> $all
     * @param list<RedisServer> $companions Stay with the master.
     */
    public function split(Network $network, \Closure $replicasOf, array $all, array $companions = []): Disruption
    {
        return $this->fault(Fault::Cut, Impact::Split, static function (array $nodes) use ($network, $replicasOf, $all, $companions): void {
            [$replica] = $replicasOf($nodes[0]);
            $network->split([$nodes[0], ...$companions], $all);
            until('the replica is promoted', static fn(): bool => str_contains((string) $replica->command('INFO', 'replication'), 'role:master'), 60, 0.05);
            Dice::sleep(3.0, 8.0);
            $network->heal();
        });
    }

    /** @param \Closure(RedisServer): list<RedisServer> $replicasOf */
    public function stalledReplica(\Closure $replicasOf): Disruption
    {
        return $this->fault(Fault::StallReplica, Impact::None, fn(array $nodes): mixed => $this->freeze($replicasOf($nodes[0]), 1.5, 3.0));
    }

    /** @param \Closure(list<RedisServer>): mixed $inflict */
    private function fault(Fault $fault, Impact $impact, \Closure $inflict): Disruption
    {
        return new Disruption($fault, $impact, function () use ($inflict): void {
            $inflict(($this->victims)());
            if ($this->awaitWhole !== null) {
                ($this->awaitWhole)();
            }
        });
    }

    /** @param list<RedisServer> $nodes Frozen for between that many leases. */
    private function freeze(array $nodes, float $least, float $most): void
    {
        array_map(static fn(RedisServer $node): mixed => $node->freeze(), $nodes);
        Dice::sleep($least * $this->lease, $most * $this->lease);
        array_map(static fn(RedisServer $node): mixed => $node->thaw(), $nodes);
    }

    /** @param list<RedisServer> $nodes */
    private function pause(array $nodes): void
    {
        $seconds = Dice::between(1.1, 2.5) * $this->lease;
        array_map(static fn(RedisServer $node): mixed => $node->command('CLIENT', 'PAUSE', (int) ($seconds * 1000), 'WRITE'), $nodes);
        Dice::sleep($seconds, $seconds);
    }

    /**
     * The second time falls into the grace period of the first.
     *
     * @param \Closure(RedisServer): mixed $inflict
     * @param list<RedisServer> $nodes
     */
    private static function onceOrTwice(\Closure $inflict, array $nodes): void
    {
        array_map($inflict, $nodes);
        if (mt_rand(1, 4) === 1) {
            Dice::sleep(0.0, 0.6);
            array_map($inflict, $nodes);
        }
    }

    /** Caches large values until small keys that were written just now, as a renewed lock was, have all been evicted. */
    private static function overfill(RedisClient $redis): void
    {
        foreach (self::CANARIES as $canary) {
            $redis->command('SET', $canary, 1, 'EX', 60);
        }
        $fill = 'redis.call("SETRANGE", KEYS[1], ARGV[1], "x") redis.call("EXPIRE", KEYS[1], 3600)';
        for ($count = 0; $redis->command('EXISTS', ...self::CANARIES) !== 0; $count++) {
            $redis->command('EVAL', $fill, 1, "filler:{$count}", self::FILLER);
            usleep(2000);
        }
        $redis->command('DEL', ...array_map(static fn(int $filler): string => "filler:{$filler}", range(0, $count)));
    }
}
