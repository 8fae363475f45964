<?php

declare(strict_types=1);

namespace SLock\Testing;

/** The back end on which the contract suite is running. */
final class Backend
{
    /** The program that each back end needs. */
    public const PROGRAMS = [
        'shm' => null,
        'redis' => 'redis-server',
        'sentinel' => 'redis-server',
        'cluster' => 'redis-server',
        'twemproxy' => 'nutcracker',
        'redlock' => 'redis-server',
        'flock' => null,
        'mysql' => 'mariadbd',
        'postgresql' => 'postgres',
    ];

    /** The contract's table: which back ends have which feature. */
    private const FEATURES = [
        'shared' => ['shm', 'redis', 'sentinel', 'cluster', 'flock', 'postgresql'],
        'limit' => ['shm', 'redis', 'sentinel', 'cluster'],
        'leases' => ['shm', 'redis', 'sentinel', 'cluster', 'redlock'],
        'fences' => ['shm', 'redis', 'sentinel', 'cluster', 'redlock', 'postgresql'],
        'listing' => ['shm', 'redis', 'sentinel', 'cluster', 'redlock', 'postgresql'],
        'fairness' => ['shm', 'redis', 'sentinel', 'cluster', 'postgresql'],
        'queues' => ['shm', 'redis', 'sentinel', 'cluster', 'redlock'],
        'promotion' => ['shm', 'redis', 'sentinel', 'cluster'],
        'cycles' => ['shm', 'redis', 'sentinel', 'cluster'],
        'expiry' => ['redis', 'sentinel', 'cluster', 'redlock'],
    ];

    /** Whether this test has to end in an UnsupportedException. */
    public static bool $mustRefuse = false;

    public static function name(): string
    {
        return env('SLOCK_TEST_BACKEND') ?? 'shm';
    }

    /** @return string|list<string>|null Null stands for slock.dsn. */
    public static function dsn(): string|array|null
    {
        $dsn = env('SLOCK_TEST_DSN');

        return $dsn !== null && str_contains($dsn, ' ') ? explode(' ', $dsn) : $dsn;
    }

    /** Outside the contract suite: makes this the back end of new_lock(), of peers and of children. */
    public static function choose(string $name, string $dsn): void
    {
        putenv("SLOCK_TEST_BACKEND={$name}");
        putenv("SLOCK_TEST_DSN={$dsn}");
    }

    /** Points slock.dsn, here and in later children, at a table that nothing has used. Returns its path. */
    public static function freshTable(): string
    {
        $path = Scratch::table();
        ini_set('slock.dsn', "shm://{$path}");

        return $path;
    }

    /** A prefix that this test shares only with the processes it starts. */
    public static function prefix(): string
    {
        $prefix = env('SLOCK_TEST_PREFIX') ?? 't' . bin2hex(random_bytes(4)) . ':';
        putenv("SLOCK_TEST_PREFIX={$prefix}");

        return $prefix;
    }

    /** @param key-of<self::FEATURES> $feature "expiry" means that even a renewed hold has a lease. */
    public static function has(string $feature): bool
    {
        return in_array(['twemproxy' => 'redis', 'memory' => 'shm'][self::name()] ?? self::name(), self::FEATURES[$feature], true);
    }

    /** Where the back end lacks one of these, the test passes only by ending in an UnsupportedException. */
    public static function needs(string ...$features): void
    {
        self::$mustRefuse = in_array(false, array_map(self::has(...), $features), true);
        if (self::$mustRefuse) {
            set_exception_handler(static function (\Throwable $thrown): void {
                $namesOthers = $thrown instanceof \SLock\UnsupportedException && str_contains($thrown->getMessage(), 'shm');
                say($namesOthers ? 'ok' : (string) $thrown);
            });
        }
    }

    /** The ttl for a renewed hold that a test outlasts. Where such a hold has no lease, a short one shows as much. */
    public static function renewedLease(): float
    {
        return self::has('expiry') ? LEASE : 0.3;
    }

    /**
     * Checks how soon the name of a holder that has just died is had again: within 50 ms locally, and on Redis within
     * renewedLease(), half a second and one try.
     *
     * @param callable(): mixed $take Returns once another holder has the name.
     */
    public static function checkRecovery(callable $take): void
    {
        $most = match (true) {
            self::has('expiry') => self::renewedLease() + 0.55,
            in_array(self::name(), ['mysql', 'postgresql'], true) => 0.5,
            default => 0.05,
        };
        takes(0, $most, $take);
    }

    /** Returns once that process waits for the name. Where waiters are not listed, it must be about to wait, and do nothing else. */
    public static function awaitWaiter(int|string $name, int $pid): void
    {
        if (!self::has('queues') && !self::has('fairness')) {
            $waits = static fn(): bool => extension_loaded('slock') ? Gauges::waiters() > 0 : str_contains((string) file_get_contents("/proc/{$pid}/wchan"), 'nanosleep');
            until("{$pid} sleeps in a wait", static fn(): bool => $waits() && str_contains((string) file_get_contents("/proc/{$pid}/stat"), ') S '));

            return;
        }
        $observer = new_lock();
        until("{$pid} waits for {$name}", static fn(): bool => in_array($pid, array_column($observer->inspect($name)['waiters'] ?? [], 'pid'), true));
    }

    /**
     * Kills a waiter, and returns once the back end can know. Until then Redis would hand it the lock, for a whole lease.
     * That takes two round trips, because Redis may read the waiter's last request before the end of its connection.
     */
    public static function killWaiter(int|string $name, Process $waiter): void
    {
        $waiter->kill();
        if (self::has('expiry')) {
            $observer = new_lock();
            $observer->inspect($name);
            $observer->inspect($name);
        }
    }

    /** Starts the back end's servers and returns its DSN, as php.ini spells it. */
    public static function start(string $name): string
    {
        return match ($name) {
            'shm' => 'shm://' . Scratch::table(),
            'memory' => 'memory://',
            'redis' => (new RedisServer())->dsn(),
            'sentinel' => (new RedisSentinel(downAfter: PATIENCE))->dsn(),
            'cluster' => (new RedisCluster())->dsn(),
            'twemproxy' => (new Twemproxy())->dsn(grace: 0.2),
            'redlock' => implode(' ', (new RedLock())->dsn()),
            'flock' => 'flock://' . Scratch::dir(),
            'mysql' => (new MariaDb())->dsn(),
            'postgresql' => (new PostgreSql())->dsn(),
        };
    }
}
