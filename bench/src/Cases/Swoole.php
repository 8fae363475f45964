<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Coroutines;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Proxy;

/** Coroutines in one process, on a Redis 5 ms away. */
final class Swoole
{
    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'swoole.own' => static fn(): Benchmark => self::of('a name each', new Coroutines('"own:$i"', 0), []),
            'swoole.hot' => static fn(): Benchmark => self::of('one name, 2 ms holds', new Coroutines('"hot:" . getmypid()', 2000), [Target::atMost(0, Metric::Overtook)]),
        ];
    }

    /** @param list<Target> $targets */
    private static function of(string $work, Coroutines $measure, array $targets): Benchmark
    {
        $proxy = new Proxy(Servers::redis(), 0.005);

        return new Benchmark(
            "Swoole: 200 coroutines, {$work}, Redis 5 ms away",
            $measure,
            ['SLock' => Contenders::slock(Servers::dsn($proxy), options: 'timeout: 6'), 'hooked recipe' => Contenders::pollingRecipe($proxy->port)],
            [Target::beats('hooked recipe', 1), Target::atMost(0.025, Metric::Stall), Target::atMost(0, Metric::TimedOut), ...$targets],
            'The recipe has a connection for each coroutine, and tries a busy name again after 5 ms.',
        );
    }
}
