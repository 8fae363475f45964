<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Requests;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;

/** One Redis on loopback. */
final class Redis
{
    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'redis.solo' => self::solo(...),
            'redis.unique' => static fn(): Benchmark => self::names('names that never repeat', new Solo(50, '"job:" . md5("$i")', fresh: true)),
            'redis.long' => static fn(): Benchmark => self::names('names of 4 KB', new Solo(50, 'str_pad("$i", 4096, "x", STR_PAD_LEFT)')),
            'redis.shared' => self::shared(...),
            'redis.all' => static fn(): Benchmark => LockAll::on('Redis', Servers::redis()->dsn(), 1),
            'redis.request' => self::request(...),
            'redis.crowd' => self::crowd(...),
        ];
    }

    private static function solo(): Benchmark
    {
        $redis = Servers::redis();

        return new Benchmark(
            'Redis: lock and release',
            new Solo(50),
            ['SLock' => Contenders::slock($redis->dsn()), ...self::peers($redis->port)],
            [Target::beats('Symfony', 2), Target::beats('Symfony (ttl: null)', null), Target::within('bare recipe', 1.15)],
        );
    }

    private static function names(string $names, Solo $measure): Benchmark
    {
        $redis = Servers::redis();

        return new Benchmark(
            "Redis: lock and release, {$names}",
            $measure,
            ['SLock' => Contenders::slock($redis->dsn()), 'bare recipe' => Contenders::recipe($redis->port)],
            [Target::beats('bare recipe', null)],
        );
    }

    private static function shared(): Benchmark
    {
        $redis = Servers::redis();

        return new Benchmark(
            'Redis: shared lock and release',
            new Solo(50),
            [
                'SLock' => Contenders::slock($redis->dsn(), 'lockShared'),
                'Symfony' => Contenders::symfonyRedis($redis->port, method: 'acquireRead'),
                'Symfony (ttl: null)' => Contenders::symfonyRedis($redis->port, method: 'acquireRead', ttl: false),
            ],
            [Target::beats('Symfony', 2), Target::beats('Symfony (ttl: null)', null)],
        );
    }

    private static function request(): Benchmark
    {
        $redis = Servers::redis();
        $peers = [];
        foreach (['persistent' => true, 'connecting' => false] as $kind => $persistent) {
            foreach (array_diff_key(self::peers($redis->port, $persistent), ['Symfony' => true]) as $label => $peer) {
                $peers["{$label}, {$kind}"] = $peer;
            }
        }

        return new Benchmark(
            'Redis: a whole FPM request that takes one lock',
            new Requests(),
            ['SLock' => Contenders::slock($redis->dsn()), ...$peers, 'no lock' => new Contender('', '')],
            array_map(static fn(string $label): Target => Target::beats($label, 1), array_keys($peers)),
        );
    }

    private static function crowd(): Benchmark
    {
        $redis = Servers::redis();

        return new Benchmark(
            'Redis: 16 workers, 200 µs hold, 2 ms away',
            new Crowd(16, hold: 200, away: 2000),
            [
                'SLock' => Contenders::slock($redis->dsn()),
                ...array_diff_key(self::peers($redis->port), ['bare recipe' => true, 'Symfony' => true]),
            ],
            [Target::beats('malkusch', 1.8, Metric::Rate), Target::beats('malkusch', 10, Metric::P99)],
        );
    }

    /** @return array<string, Contender> */
    private static function peers(int $port, bool $persistent = false): array
    {
        return [
            'bare recipe' => Contenders::recipe($port, $persistent),
            'malkusch' => Contenders::malkusch([$port], $persistent),
            'Laravel' => Contenders::laravelRedis($port, $persistent),
            'Symfony (ttl: null)' => Contenders::symfonyRedis($port, $persistent, ttl: false),
            'Symfony' => Contenders::symfonyRedis($port, $persistent),
        ];
    }
}
