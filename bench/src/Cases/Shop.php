<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Rebuild;
use SLock\Bench\Measure\Sale;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Proxy;
use SLock\Testing\Scratch;

/** Whole jobs: a flash sale through transaction(), and a cache stampede through singleFlight(). */
final class Shop
{
    private const FOR_UPDATE = 'SELECT … FOR UPDATE';
    private const POLLED = 'polled SET NX';
    private const SYNCHRONIZED = 'SLock, synchronized';
    private const REBUILD = 0.3;

    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'shop.sale' => self::sale(...),
            'shop.stampede' => static fn(): Benchmark => self::stampede('Shared memory', Servers::table()),
            'shop.stampede-redis' => static fn(): Benchmark => self::stampede('Redis 1 ms away', Servers::dsn(new Proxy(Servers::redis(), 0.001))),
        ];
    }

    private static function sale(): Benchmark
    {
        [$redis, $server] = [new Proxy(Servers::redis(), 0.001), Servers::postgresql()];
        $dsn = str_replace("port={$server->port}", 'port=' . (new Proxy($server, 0.001))->port, $server->pdoDsn());
        $inTransaction = static fn(Contender $lock): Contender => $lock->around('$db->beginTransaction();', '$db->commit();');
        $malkusch = Contenders::malkusch([$redis->port]);
        $contenders = [
            'SLock' => new Contender(Contenders::newSlock(Servers::dsn($redis)), '$lock->transaction($name, $db, function ($db) {', '});'),
            self::SYNCHRONIZED => $inTransaction(Contenders::slock(Servers::dsn($redis))),
            'malkusch' => $inTransaction(new Contender(
                $malkusch->setup,
                '(new malkusch\lock\mutex\PHPRedisMutex($redis, $name, 30))->synchronized(function () use ($db) {',
                '});',
                load: $malkusch->load,
            )),
            self::POLLED => $inTransaction(Contenders::pollingRecipe($redis->port)),
            self::FOR_UPDATE => $inTransaction(new Contender('', '')),
        ];
        $measure = static fn(string $clause): Sale => new Sale(16, $dsn, $server->query(...), $clause);

        return new Benchmark(
            'A flash sale: 16 workers on one product, Redis and PostgreSQL each 1 ms away',
            [self::FOR_UPDATE => $measure('FOR UPDATE')] + array_fill_keys(array_keys($contenders), $measure('')),
            $contenders,
            [Target::beats('malkusch', 2, Metric::Rate), Target::beats(self::POLLED, 1.7, Metric::Rate), Target::beats(self::FOR_UPDATE, null, Metric::Rate)],
            '"SLock" is transaction(), which has at most three transactions open. With SELECT … FOR UPDATE, every waiter has one open.',
        );
    }

    private static function stampede(string $where, string $dsn): Benchmark
    {
        $setup = Contenders::newSlock($dsn);
        $cache = '$file = ' . var_export(Scratch::dir() . '/', true) . ' . $name;'
            . ' $find = fn() => file_exists($file) ?: null; $build = fn() => file_put_contents($file, $rebuild());';

        return new Benchmark(
            "{$where}: 100 requests miss a cache entry that takes 300 ms to rebuild",
            new Rebuild(100, 1, self::REBUILD),
            [
                'SLock' => new Contender($setup, $cache, '$lock->singleFlight($name, $find, $build);'),
                self::SYNCHRONIZED => new Contender($setup, $cache, '$find() ?? $lock->synchronized($name, fn() => $find() ?? $build());'),
            ],
            [Target::atMost(1.2 * self::REBUILD, Metric::Time), Target::atMost(1, Metric::Rebuilds)],
            '"SLock" is singleFlight(). The cache is a file.',
        );
    }
}
