<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;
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
        ];
    }

    private static function solo(): Benchmark
    {
        return new Benchmark('RedLock of 5: lock and release', new Solo(20), self::pair(Servers::nodes(5)), [Target::beats('malkusch', 2)]);
    }

    private static function delay(): Benchmark
    {
        $ports = array_map(static fn(int $node): int => (new \SLock\Testing\Proxy(Servers::redis($node), 0.001))->port, range(0, 4));

        return new Benchmark('RedLock of 5: lock and release, 1 ms round trips', new Solo(4), self::pair($ports), [Target::beats('malkusch', 4)]);
    }

    private static function frozen(): Benchmark
    {
        $healthy = Servers::nodes(5);
        $victim = new RedisServer();
        $ports = [$victim->port, ...array_slice($healthy, 1)];

        return new Benchmark(
            'RedLock of 5: lock and release, one node frozen',
            new Solo(1, fresh: true, disturb: $victim->freeze(...)),
            [
                'SLock' => Contenders::slock(Servers::dsns($ports)),
                'SLock, all healthy' => Contenders::slock(Servers::dsns($healthy)),
                'malkusch, 25 ms timeouts' => Contenders::malkusch($ports, timeout: 0.025),
            ],
            [Target::within('SLock, all healthy', 1.5)],
        );
    }

    private static function crowd(): Benchmark
    {
        return new Benchmark(
            'RedLock of 5: 8 workers, 1 ms hold, 10 ms away',
            new Crowd(8, hold: 1000, away: 10_000, seconds: 3.0),
            self::pair(Servers::nodes(5)),
            [Target::beats('malkusch', 1, Metric::Rate), Target::beats('malkusch', 10, Metric::Worst)],
        );
    }

    /**
     * @param list<int> $ports
     * @return array<string, Contender>
     */
    private static function pair(array $ports): array
    {
        return ['SLock' => Contenders::slock(Servers::dsns($ports)), 'malkusch' => Contenders::malkusch($ports)];
    }
}
