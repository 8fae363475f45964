<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\Repository as BaseRepository;
use Illuminate\Database\Connection;
use SLock\Bridge\SingleFlight;

/** The cache that the driver "slock" makes. */
class Repository extends BaseRepository
{
    private LockedTransactions $transactions;
    private bool $singleFlight;

    /**
     * @internal
     * @param BaseRepository $plain Laravel's, on a store of Stores::withLocks().
     */
    public static function from(BaseRepository $plain, LockedTransactions $transactions, bool $singleFlight): self
    {
        $repository = new self($plain->getStore());
        Stores::copy($plain, $repository);
        $repository->transactions = $transactions;
        $repository->singleFlight = $singleFlight;

        return $repository;
    }

    /**
     * Runs the callback in a database transaction under the locks, as SLock::transaction() does.
     *
     * @template T
     * @param int|string|list<int|string> $names
     * @param callable(Connection): T $callback
     * @param ?float $timeout Seconds to wait. Default: slock.timeout.
     * @param Connection|string|null $connection Or its name. Default: the default connection.
     * @return T
     */
    public function transaction(int|string|array $names, callable $callback, ?float $timeout = null, Connection|string|null $connection = null): mixed
    {
        return $this->transactions->run($this->locks()->locker(), $names, $connection, $callback, $timeout);
    }

    /**
     * @param string $key Newer versions of Laravel also take an enum.
     * @param \Closure|\DateTimeInterface|\DateInterval|int|null $ttl
     */
    public function remember(mixed $key, mixed $ttl, \Closure $callback): mixed
    {
        return $this->once($key, fn(): mixed => parent::remember($key, $ttl, $callback));
    }

    /** @param string $key */
    public function rememberForever(mixed $key, \Closure $callback): mixed
    {
        return $this->once($key, fn(): mixed => parent::rememberForever($key, $callback));
    }

    /**
     * @param string $key
     * @param \Closure(): mixed $remember
     */
    private function once(mixed $key, \Closure $remember): mixed
    {
        if (!$this->singleFlight) {
            return $remember();
        }

        return $this->get($key) ?? SingleFlight::run($this->locks()->locker(), serialize($key), fn(): mixed => $this->get($key), $remember);
    }

    private function locks(): Locks
    {
        $locks = [$this->getStore(), 'slockLocks'];

        /** @var Locks */
        return is_callable($locks) ? $locks() : throw new \LogicException("This cache's store was replaced by one without SLock's locks.");
    }
}
