<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Frameworks;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;

/** Advisory locks, against the bare calls and Symfony's store. */
final class PostgreSql
{
    private const BARE = 'pg_advisory_lock through PDO';
    private const SYMFONY = 'Symfony PostgreSqlStore';

    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return ['postgresql.solo' => self::solo(...), 'postgresql.crowd' => self::crowd(...)];
    }

    /**
     * @param string $options PDO's, as PHP source.
     * @return array<string, Contender>
     */
    public static function contenders(string $options = '[]'): array
    {
        $server = Servers::postgresql();
        $connect = '$db = new PDO(' . var_export($server->pdoDsn(), true) . ", options: {$options});";

        return [
            'SLock' => Contenders::slock($server->dsn()),
            self::BARE => new Contender(
                $connect . '$get = $db->prepare("SELECT pg_advisory_lock(?)"); $free = $db->prepare("SELECT pg_advisory_unlock(?)");',
                '$get->execute([crc32($name)]);',
                '$free->execute([crc32($name)]); $free->fetchColumn() or throw new RuntimeException("The lock was not held.");',
            ),
            self::SYMFONY => Frameworks::symfonyPostgreSql($connect),
        ];
    }

    private static function solo(): Benchmark
    {
        return new Benchmark('PostgreSQL: lock and release', new Solo(50), self::contenders(), [Target::within(self::BARE, 1.05), Target::beats(self::SYMFONY, 2)]);
    }

    private static function crowd(): Benchmark
    {
        return new Benchmark(
            'PostgreSQL: 16 workers, 200 µs hold, 2 ms away',
            new Crowd(16, hold: 200, away: 2000),
            self::contenders(),
            [Target::beats(self::SYMFONY, 1.0, Metric::Rate), Target::beats(self::BARE, null, Metric::Rate)],
        );
    }
}
