<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Frameworks;
use SLock\Bench\Measure\Processes;
use SLock\Bench\Measure\Requests;
use SLock\Bench\Names;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Scratch;

/** Each back end and bridge as most programs use it: one lock on a new name, in an FPM request or in a new process. */
final class OneLock
{
    private const TITLES = [
        'shm' => 'Shared memory',
        'redis' => 'Redis',
        'sentinel' => 'Sentinel',
        'cluster' => 'Cluster',
        'redlock' => 'RedLock of 5',
        'flock' => 'flock',
        'mysql' => 'MySQL',
        'postgresql' => 'PostgreSQL',
        'symfony' => 'Symfony',
        'laravel' => 'Laravel',
    ];

    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        $cases = [];
        foreach (['request' => true, 'cli' => false] as $group => $fpm) {
            foreach (array_keys(self::TITLES) as $subject) {
                $cases["{$group}.{$subject}"] = static fn(): Benchmark => self::of($subject, $fpm);
            }
        }

        return $cases;
    }

    private static function of(string $subject, bool $fpm): Benchmark
    {
        $contenders = self::contenders($subject, $fpm);
        [$own, $peer] = array_keys($contenders);

        return new Benchmark(
            self::TITLES[$subject] . ': one lock ' . ($fpm ? 'in an FPM request' : 'in a new process') . ', on names of varied shapes',
            $fpm ? new Requests(false, Names::varied(...)) : new Processes(),
            $contenders,
            [$subject === 'laravel' && $fpm ? Target::within($peer, 1.05, subject: $own) : Target::beats($peer, null, subject: $own)],
        );
    }

    /** @return array<string, Contender> SLock first, then the peer that it is compared with. */
    private static function contenders(string $subject, bool $fpm): array
    {
        return match ($subject) {
            // APCu is private to a command-line process, so there it excludes nobody.
            'shm' => self::slock(null) + ($fpm ? ['APC class' => Contenders::apcClass(), 'bare APCu' => Contenders::apcu()] : ['flock' => Contenders::flockByName(Scratch::dir())]),
            'redis' => self::slock(Servers::dsn(Servers::redis())) + [
                'bare recipe' => Contenders::recipe(Servers::redis()->port, $fpm),
                'malkusch' => Contenders::malkusch([Servers::redis()->port], $fpm),
            ],
            'sentinel' => self::slock(Servers::sentinel()->dsn(grace: null)) + ['bare recipe' => Contenders::sentinelRecipe(Servers::sentinel(), $fpm)],
            'cluster' => self::slock(Servers::cluster()->dsn(grace: null)) + ['bare recipe' => Contenders::clusterRecipe(Servers::cluster(), $fpm)],
            'redlock' => self::slock(array_map(Servers::dsn(...), Servers::nodes())) + ['malkusch' => Contenders::malkusch(Servers::ports(Servers::nodes()), $fpm)],
            'flock' => self::slock('flock://' . Scratch::dir()) + ['flock' => Contenders::flockByName(Scratch::dir()), 'Symfony FlockStore' => Frameworks::symfonyFlock(Scratch::dir())],
            'mysql' => self::slock(Servers::mysql()->dsn()) + ['GET_LOCK through PDO' => Contenders::pdoOnce(Servers::mysql()->pdoDsn(), $fpm)],
            // For one lock, preparing on the server would cost four more round trips.
            'postgresql' => PostgreSql::contenders('[PDO::ATTR_EMULATE_PREPARES => true, PDO::ATTR_PERSISTENT => ' . var_export($fpm, true) . ']'),
            'symfony' => [
                Bridges::SUBJECT => Frameworks::symfonyBridge(Servers::dsn(Servers::redis()), ttl: false),
                Bridges::PEER => Frameworks::symfonyRedis(Servers::redis()->port, $fpm, ttl: false),
                Bridges::ON_SHM => Frameworks::symfonyBridge(Servers::table(), ttl: false),
            ],
            default => [
                Bridges::SUBJECT => Frameworks::laravelBridge(null, Servers::redis()->port),
                Bridges::PEER => Frameworks::laravelRedis(Servers::redis()->port, $fpm),
                Bridges::ON_SHM => Frameworks::laravelBridge(Servers::table()),
            ],
        };
    }

    /**
     * @param string|list<string>|null $dsn
     * @return array<string, Contender>
     */
    private static function slock(string|array|null $dsn): array
    {
        return ['SLock' => Contenders::slock($dsn)];
    }
}
