<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Container\Container;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Contracts\Foundation\Application;
use Illuminate\Database\Connection;
use Illuminate\Database\DatabaseManager;
use Illuminate\Database\Events\TransactionBeginning;

/**
 * SLock::transaction() on Laravel's connections. Laravel begins and ends the transaction, so its events and callbacks work.
 *
 * @internal
 */
final class LockedTransactions
{
    public function __construct(
        private readonly Container $app,
        private readonly Transactions $transactions,
    ) {}

    /**
     * @template T
     * @param int|string|list<int|string> $names
     * @param callable(Connection): T $callback
     * @return T
     */
    public function run(\SLock $locker, int|string|array $names, Connection|string|null $connection, callable $callback, ?float $timeout): mixed
    {
        $db = $this->connect($connection);
        $inTest = $this->app instanceof Application && $this->app->runningUnitTests();
        if ($inTest && $db->transactionLevel() > 0 && !$this->transactions->counts($db)) {
            // The test's own transaction is never committed, so there is no update to lose.
            /** @var T */
            return $locker->synchronized($names, static fn(): mixed => $db->transaction($callback(...)), $timeout);
        }
        $work = static function () use ($db, $callback): mixed {
            $db->getEventDispatcher()?->dispatch(new TransactionBeginning($db));
            $result = $callback($db);

            return $db->transactionLevel() === 1 ? $result : throw new \LogicException(
                'The callback of Cache::transaction() must end each transaction that it begins, and no other.',
            );
        };

        /** @var T */
        return $locker->transactionThrough($names, $db->getPdo(), $work, static fn(): \PDO => self::begin($db), $db->commit(...), static fn() => $db->rollBack(0), $timeout);
    }

    private function connect(Connection|string|null $connection): Connection
    {
        /** @var DatabaseManager $databases */
        $databases = $this->app->make('db');
        $db = $connection instanceof Connection ? $connection : $databases->connection($connection);
        if ($db->getRawPdo() === null) {
            $db->reconnect();
        }

        return $db;
    }

    /** The event waits until the database's lock is taken. A listener's query would fix the transaction's snapshot too early. */
    private static function begin(Connection $db): \PDO
    {
        /** @var ?Dispatcher $events */
        $events = $db->getEventDispatcher();
        $db->unsetEventDispatcher();
        try {
            $db->beginTransaction();
        } finally {
            if ($events !== null) {
                $db->setEventDispatcher($events);
            }
        }

        return $db->getPdo();
    }
}
