<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Frameworks;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Kills;
use SLock\Bench\Measure\Requests;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Proxy;

/** One Redis. */
final class Redis
{
    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'redis.solo' => self::solo(...),
            'redis.volatile' => static fn(): Benchmark => self::evicting('volatile-lru'),
            'redis.allkeys' => static fn(): Benchmark => self::evicting('allkeys-lru'),
            'redis.unique' => static fn(): Benchmark => self::names('names that never repeat', new Solo(50, '"job:" . md5("$i")', fresh: true)),
            'redis.long' => static fn(): Benchmark => self::names('names of 4 KB', new Solo(50, 'str_pad("$i", 4096, "x", STR_PAD_LEFT)')),
            'redis.shared' => self::shared(...),
            'redis.all' => static fn(): Benchmark => LockAll::on('Redis', Servers::dsn(Servers::redis()), new Solo(1), 8),
            'redis.all-delay' => static fn(): Benchmark => LockAll::on('Redis 1 ms away', Servers::dsn(new Proxy(Servers::redis(), 0.001)), new Solo(1, rounds: 11), 40),
            'redis.request' => self::request(...),
            'redis.destructor' => self::destructor(...),
            'redis.crowd' => self::crowd(...),
            'redis.kills' => self::kills(...),
        ];
    }

    private static function solo(): Benchmark
    {
        $redis = Servers::redis();

        return new Benchmark(
            'Redis: lock and release',
            new Solo(50),
            ['SLock' => Contenders::slock(Servers::dsn($redis)), ...self::peers($redis->port)],
            [Target::beats('Symfony', 2), Target::beats('Symfony (ttl: null)', null), Target::within('bare recipe', 1.05)],
        );
    }

    private static function evicting(string $policy): Benchmark
    {
        $redis = Servers::redis($policy);

        return new Benchmark(
            "Redis under {$policy}: lock and release",
            new Solo(50),
            ['SLock' => Contenders::slock(Servers::dsn($redis)), 'bare recipe' => Contenders::recipe($redis->port)],
            [Target::within('bare recipe', 1.25)],
            'The server has a memory limit and is not full. SLock keeps its locks through eviction; the recipe does not.',
        );
    }

    private static function names(string $names, Solo $measure): Benchmark
    {
        $redis = Servers::redis();

        return new Benchmark(
            "Redis: lock and release, {$names}",
            $measure,
            ['SLock' => Contenders::slock(Servers::dsn($redis)), 'bare recipe' => Contenders::recipe($redis->port)],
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
                'SLock' => Contenders::slock(Servers::dsn($redis), 'lockShared'),
                'Symfony' => Frameworks::symfonyRedis($redis->port, method: 'acquireRead'),
                'Symfony (ttl: null)' => Frameworks::symfonyRedis($redis->port, method: 'acquireRead', ttl: false),
            ],
            [Target::beats('Symfony', 2), Target::beats('Symfony (ttl: null)', null)],
        );
    }

    private static function request(): Benchmark
    {
        $redis = Servers::redis();
        $peers = array_diff_key(self::peers($redis->port, persistent: true), ['Symfony' => true]);

        return new Benchmark(
            'Redis: a whole FPM request that takes and releases one lock',
            new Requests(whole: true),
            ['SLock' => Contenders::slock(Servers::dsn($redis)), ...$peers, Benchmark::BASELINE => new Contender('', '')],
            array_map(static fn(string $label): Target => Target::beats($label, 1), array_keys($peers)),
        );
    }

    private static function destructor(): Benchmark
    {
        $proxy = new Proxy(Servers::redis(), 0.001);

        return new Benchmark(
            'Redis 1 ms away: a whole FPM request with one lock',
            new Requests(whole: true),
            ['SLock' => new Contender(Contenders::newSlock(Servers::dsn($proxy)), '$lock->lock($name);'), 'bare recipe' => Contenders::recipe($proxy->port, true)],
            [Target::beats('bare recipe', 1.8)],
            'SLock leaves the lock to the destructor, which sends the release without waiting for the reply.',
        );
    }

    private static function kills(): Benchmark
    {
        $slock = Contenders::slock(Servers::dsn(Servers::redis()), options: Kills::OPTIONS);

        return new Benchmark('Redis: ' . Kills::TITLE, new Kills(), ['SLock' => $slock], [Target::atLeast(3000, Metric::Holds)]);
    }

    private static function crowd(): Benchmark
    {
        $redis = Servers::redis();

        return new Benchmark(
            'Redis: 16 workers, 200 µs hold, 2 ms away',
            new Crowd(16, hold: 200, away: 2000),
            [
                'SLock' => Contenders::slock(Servers::dsn($redis)),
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
            'Laravel' => Frameworks::laravelRedis($port, $persistent),
            'Symfony (ttl: null)' => Frameworks::symfonyRedis($port, $persistent, ttl: false),
            'Symfony' => Frameworks::symfonyRedis($port, $persistent),
        ];
    }
}
