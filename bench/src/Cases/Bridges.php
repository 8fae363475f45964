<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Frameworks;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;

/** Each framework's lock API, on the bridge and on the framework's own Redis store. */
final class Bridges
{
    public const SUBJECT = 'SLock bridge on Redis';
    public const ON_SHM = 'SLock bridge on shm';
    public const PEER = 'own RedisStore';

    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            ...self::of('Symfony', Frameworks::symfonyBridge(...), Frameworks::symfonyRedis(...), most: 0.5),
            'bridge.symfony.semaphore' => static fn(): Benchmark => self::semaphore(1),
            'bridge.symfony.weight' => static fn(): Benchmark => self::semaphore(3),
            ...self::of('Laravel', self::laravel(...), Frameworks::laravelRedis(...), most: 1.05),
        ];
    }

    /** On Redis the store is given no DSN, as in most applications. */
    private static function laravel(string $dsn): Contender
    {
        return str_starts_with($dsn, 'shm:') ? Frameworks::laravelBridge($dsn) : Frameworks::laravelBridge(null, Servers::redis()->port);
    }

    private static function semaphore(int $weight): Benchmark
    {
        $on = static fn(?string $dsn): Contender => Frameworks::symfonySemaphore($weight, Servers::redis()->port, $dsn);

        return new Benchmark(
            "Symfony: create a semaphore of weight {$weight}, acquire and release",
            new Solo(50),
            [self::SUBJECT => $on(Servers::dsn(Servers::redis())), self::PEER => $on(null), self::ON_SHM => $on(Servers::table())],
            [Target::beats(self::PEER, null, subject: self::SUBJECT)],
        );
    }

    /**
     * @param \Closure(string): Contender $bridge
     * @param \Closure(int): Contender $own
     * @param ?float $most The target for the uncontended time, as a share of the framework's own.
     * @return array<string, \Closure(): Benchmark>
     */
    private static function of(string $framework, \Closure $bridge, \Closure $own, ?float $most = null): array
    {
        $pair = static fn(): array => [self::SUBJECT => $bridge(Servers::dsn(Servers::redis())), self::PEER => $own(Servers::redis()->port)];
        $ratio = static fn(Metric $metric): Target => Target::beats(self::PEER, null, $metric, self::SUBJECT);
        $group = 'bridge.' . strtolower($framework);

        return [
            "{$group}.solo" => static fn(): Benchmark => new Benchmark(
                "{$framework}: create a lock, acquire and release",
                new Solo(50),
                [...$pair(), self::ON_SHM => $bridge(Servers::table())],
                [$most === null ? $ratio(Metric::Time) : Target::within(self::PEER, $most, subject: self::SUBJECT)],
            ),
            "{$group}.crowd" => static fn(): Benchmark => new Benchmark(
                "{$framework}: 16 workers, 200 µs hold, 2 ms away",
                new Crowd(16, hold: 200, away: 2000, seconds: 1.0),
                $pair(),
                [$ratio(Metric::Rate), $ratio(Metric::P99)],
            ),
        ];
    }
}
