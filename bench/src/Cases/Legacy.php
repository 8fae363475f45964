<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contenders;
use SLock\Bench\Frameworks;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Scratch;

/** The back ends that share their locks with code that calls flock() or GET_LOCK itself. */
final class Legacy
{
    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return ['flock.solo' => self::flock(...), 'mysql.solo' => self::mysql(...)];
    }

    private static function flock(): Benchmark
    {
        return new Benchmark(
            'flock: lock and release, 300 names',
            new Solo(300),
            ['SLock' => Contenders::slock('flock://' . Scratch::dir()), 'Symfony FlockStore' => Frameworks::symfonyFlock(Scratch::dir())],
            [Target::beats('Symfony FlockStore', 1.5)],
        );
    }

    private static function mysql(): Benchmark
    {
        $db = Servers::mysql();

        return new Benchmark(
            'MySQL: lock and release',
            new Solo(50),
            ['SLock' => Contenders::slock($db->dsn()), 'GET_LOCK through PDO' => Contenders::pdo($db->pdoDsn())],
            [Target::within('GET_LOCK through PDO', 1.1)],
        );
    }
}
