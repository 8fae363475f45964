<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\BackendException;
use SLock\LostException;
use SLock\Testing\RedisClient;
use SLock\Testing\RedisSentinel;
use SLock\TimeoutException;

use function SLock\Testing\now;

/** A framework's Redis lock behind the methods that a Worker calls. Nothing of SLock takes part but the signatures. */
abstract class FrameworkLock extends \SLock
{
    /** These locks are not renewed, so their lease outlasts the longest hold with a stall in it. */
    protected const TTL = 10;

    private const IO_TIMEOUT = 0.3;

    /** @var array<array-key, array{float, \Closure(): bool}> The end of each lease, and the call that releases. */
    private array $held = [];

    private \Redis|\RedisCluster|null $redis = null;

    public function __construct(private readonly string $address) {}

    public function __destruct()
    {
        $this->clean();
    }

    public function lock(int|string $mutex, ?float $timeout = null): int|string
    {
        $this->await((string) $mutex, false, now() + (float) $timeout);

        return $mutex;
    }

    public function lockShared(int|string $mutex, ?float $timeout = null, ?int $limit = null): int|string
    {
        $this->await((string) $mutex, true, now() + (float) $timeout);

        return $mutex;
    }

    public function tryLock(int|string $mutex): bool
    {
        return $this->attempt((string) $mutex, false);
    }

    /** @param array<int|string> $mutexes */
    public function lockAll(array $mutexes, ?float $timeout = null): void
    {
        sort($mutexes);
        try {
            foreach ($mutexes as $mutex) {
                $this->lock($mutex, $timeout);
            }
        } catch (TimeoutException $timedOut) {
            $this->clean();

            throw $timedOut;
        }
    }

    public function remaining(int|string $mutex): ?float
    {
        return $this->held[$mutex][0] - now();
    }

    public function release(int|string|false|null $mutex): bool
    {
        $release = $this->held[(string) $mutex][1];
        unset($this->held[(string) $mutex]);
        try {
            $stood = $release();
        } catch (\Exception) {
            [$this->redis, $stood] = [null, false];
        }

        return $stood ?: throw new LostException('The release failed, or found another holder.');
    }

    public function clean(): void
    {
        foreach (array_keys($this->held) as $name) {
            try {
                $this->release($name);
            } catch (LostException) {
                continue;
            }
        }
    }

    /** @return ?\Closure(): bool Releases, and says whether the hold stood. Null if the name is busy. */
    abstract protected function acquire(\Redis|\RedisCluster $redis, string $key, bool $shared): ?\Closure;

    /** Seconds between the tries of the framework's own blocking call. */
    abstract protected function interval(): float;

    private function await(string $name, bool $shared, float $deadline): void
    {
        while (!$this->attempt($name, $shared)) {
            if (now() >= $deadline) {
                throw new TimeoutException('lock timeout.');
            }
            usleep(max(0, (int) (min($this->interval(), $deadline - now()) * 1e6)));
        }
    }

    private function attempt(string $name, bool $shared): bool
    {
        $asked = now();
        try {
            $release = $this->acquire($this->redis ??= $this->connect(), "sl:{$name}", $shared);
        } catch (\Exception $error) {
            $this->redis = null;

            throw new BackendException($error->getMessage());
        }
        if ($release !== null) {
            $this->held[$name] = [$asked + self::TTL, $release];
        }

        return $release !== null;
    }

    private function connect(): \Redis|\RedisCluster
    {
        $found = [];
        preg_match_all('/127\.0\.0\.1:(\d+)/', $this->address, $found);
        if (str_starts_with($this->address, 'redis+cluster:')) {
            return new \RedisCluster(null, $found[0], self::IO_TIMEOUT, self::IO_TIMEOUT);
        }
        $port = (int) $found[1][0];
        if (str_starts_with($this->address, 'redis+sentinel:')) {
            /** @var array{string, string} $master */
            $master = (new RedisClient($port))->command('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', RedisSentinel::MASTER);
            $port = (int) $master[1];
        }
        $redis = new \Redis();
        $redis->connect('127.0.0.1', $port, self::IO_TIMEOUT, null, 0, self::IO_TIMEOUT);

        return $redis;
    }
}
