<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Measure\SessionRequests;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;

/** Sessions that phpredis stores, under LockingHandler and under phpredis's own lock. */
final class Sessions
{
    /** Microseconds between tries, by label. */
    private const PEERS = ['phpredis, tries every 2 ms' => 2000, 'phpredis, tries every 20 ms' => 20_000];

    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'session.steady' => static fn(): Benchmark => self::of('always under way', inBursts: false, factor: 2),
            'session.burst' => static fn(): Benchmark => self::of('sent together', inBursts: true, factor: null),
        ];
    }

    private static function of(string $how, bool $inBursts, ?float $factor): Benchmark
    {
        $redis = Servers::redis();
        $store = "ini_set('session.save_handler', 'redis'); session_save_path('tcp://{$redis->address()}?persistent=1');";
        $contender = static fn(string $locking): Contender => new Contender($store . $locking, 'session_start();', 'session_write_close();');
        $slock = static fn(string $dsn): Contender => $contender(sprintf(
            'require %s; session_set_save_handler(new SLock\Bridge\Session\LockingHandler(new SessionHandler(), %s));',
            var_export(dirname(__DIR__, 3) . '/bridge/autoload.php', true),
            var_export($dsn, true),
        ));
        $phpredis = static fn(int $pause): Contender => $contender(
            "ini_set('redis.session.locking_enabled', '1'); ini_set('redis.session.lock_retries', '-1'); ini_set('redis.session.lock_wait_time', '{$pause}');",
        );

        return new Benchmark(
            'Sessions: ' . SessionRequests::PARALLEL . " requests {$how}, 5 ms hold",
            new SessionRequests(5000, $inBursts),
            [
                'SLock' => $slock(Servers::dsn($redis)),
                'SLock on shm' => $slock(Servers::table()),
                ...array_map($phpredis, self::PEERS),
                Benchmark::BASELINE => $contender(''),
            ],
            [
                Target::atMost(0, Metric::LostUpdates),
                ...array_map(static fn(string $peer): Target => Target::beats($peer, $factor, Metric::RequestP99), array_keys(self::PEERS)),
            ],
            'phpredis stores the session for all. Its own lock never gives up here; 2 ms is the default pause of version 5, and 20 ms that of version 6.',
        );
    }
}
