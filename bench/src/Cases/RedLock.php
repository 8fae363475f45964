<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Kills;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Proxy;
use SLock\Testing\RedisServer;

/** Five Redis servers. */
final class RedLock
{
    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'redlock.solo' => self::solo(...),
            'redlock.delay' => self::delay(...),
            'redlock.frozen' => self::frozen(...),
            'redlock.crowd' => self::crowd(...),
            'redlock.scale' => self::scale(...),
            'redlock.kills' => self::kills(...),
        ];
    }

    private static function solo(): Benchmark
    {
        return new Benchmark('RedLock of 5: lock and release', new Solo(20), self::pair(Servers::nodes()), [Target::beats('malkusch', 3)]);
    }

    private static function delay(): Benchmark
    {
        $proxies = array_map(static fn(RedisServer $node): Proxy => new Proxy($node, 0.001), Servers::nodes());

        return new Benchmark('RedLock of 5: lock and release, 1 ms away', new Solo(4), self::pair($proxies), [Target::beats('malkusch', 4)]);
    }

    private static function frozen(): Benchmark
    {
        $victim = new RedisServer();
        Servers::warm(Servers::dsn($victim), []);
        $nodes = [$victim, ...array_slice(Servers::nodes(), 1)];

        return new Benchmark(
            'RedLock of 5: lock and release, one node frozen',
            new Solo(1, fresh: true, disturb: $victim->freeze(...)),
            [
                'SLock' => self::slock($nodes),
                'SLock, all healthy' => self::slock(Servers::nodes()),
                'malkusch, 25 ms timeouts' => Contenders::malkusch(Servers::ports($nodes), timeout: 0.025),
            ],
            [Target::within('SLock, all healthy', 1.5)],
        );
    }

    private static function crowd(): Benchmark
    {
        return new Benchmark(
            'RedLock of 5: 8 workers, 1 ms hold, 10 ms away',
            new Crowd(8, hold: 1000, away: 10_000),
            self::pair(Servers::nodes()),
            [Target::beats('malkusch', 1, Metric::Rate), Target::beats('malkusch', 10, Metric::Worst)],
        );
    }

    private static function scale(): Benchmark
    {
        [$measures, $targets] = [[], []];
        foreach (['one name' => '"hot"', 'a name each' => '"own:$i"'] as $load => $name) {
            $measures["SLock, {$load}, 2 workers"] = new Crowd(2, seconds: 0.5, name: $name, rounds: 3);
            $measures["SLock, {$load}, 256 workers"] = new Crowd(256, seconds: 1.5, name: $name, rounds: 3);
            $targets[] = Target::within("SLock, {$load}, 256 workers", 1.5, Metric::Rate, "SLock, {$load}, 2 workers");
        }

        return new Benchmark('RedLock of 5: from 2 to 256 workers, no hold', $measures, array_fill_keys(array_keys($measures), self::slock(Servers::nodes())), $targets);
    }

    private static function kills(): Benchmark
    {
        return new Benchmark('RedLock of 5: ' . Kills::TITLE, new Kills(), ['SLock' => self::slock(Servers::nodes(), Kills::OPTIONS)], [Target::atLeast(3000, Metric::Holds)]);
    }

    /**
     * @param list<RedisServer|Proxy> $nodes
     * @return array<string, Contender>
     */
    private static function pair(array $nodes): array
    {
        return ['SLock' => self::slock($nodes), 'malkusch' => Contenders::malkusch(Servers::ports($nodes))];
    }

    /** @param list<RedisServer|Proxy> $nodes */
    private static function slock(array $nodes, string $options = 'timeout: 30'): Contender
    {
        return Contenders::slock(array_map(Servers::dsn(...), $nodes), options: $options);
    }
}
