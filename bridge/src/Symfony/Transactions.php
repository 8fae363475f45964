<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use Doctrine\DBAL\Connection;
use Doctrine\DBAL\Connections\PrimaryReadReplicaConnection;
use SLock\UnsupportedException;

/** SLock::transaction() on Doctrine's connections. The bundle defines this service, on the DSN of the default lock. */
final class Transactions
{
    private readonly Settings $settings;

    /**
     * @param string|list<string>|null $dsn Default: slock.dsn.
     * @param ?string $prefix Default: slock.prefix.
     * @param string $environment The kernel's. In "test", a transaction that DBAL doesn't know of is taken to wrap the test.
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?string $prefix = null,
        private readonly string $environment = 'prod',
    ) {
        $this->settings = new Settings($dsn, $prefix, true, null);
    }

    /**
     * Runs the callback in a transaction under the locks. DBAL begins and ends it, so the callback may nest others.
     *
     * @template T
     * @param int|string|list<int|string> $names
     * @param callable(Connection): T $callback
     * @param ?float $timeout Seconds to wait. Default: slock.timeout.
     * @return T
     */
    public function transaction(int|string|array $names, Connection $db, callable $callback, ?float $timeout = null): mixed
    {
        $locker = $this->settings->plainLocker();
        $pdo = self::pdo($db);
        if ($this->environment === 'test' && $pdo->inTransaction() && !$db->isTransactionActive()) {
            // The test's own transaction is never committed, so there is no update to lose.
            /** @var T */
            return $locker->synchronized($names, static fn(): mixed => $db->transactional($callback(...)), $timeout);
        }
        $begin = static function () use ($db): \PDO {
            $db->beginTransaction();

            return self::pdo($db);
        };
        $work = static function () use ($db, $callback): mixed {
            $result = $callback($db);

            return $db->getTransactionNestingLevel() === 1 ? $result : throw new \LogicException(
                'The callback of transaction() must end each transaction that it begins, and no other.',
            );
        };
        $rollBack = static function () use ($db): void {
            for ($level = $db->getTransactionNestingLevel(); $level > 0; $level--) {
                $db->rollBack();
            }
        };

        /** @var T */
        return $locker->transactionThrough($names, $pdo, $work, $begin, $db->commit(...), $rollBack, $timeout);
    }

    private static function pdo(Connection $db): \PDO
    {
        if ($db instanceof PrimaryReadReplicaConnection) {
            $db->ensureConnectedToPrimary();
        }
        $native = $db->getNativeConnection();

        return $native instanceof \PDO ? $native : throw new UnsupportedException(
            'transaction() needs a connection through PDO. Use the DBAL driver pdo_mysql, pdo_pgsql or pdo_sqlite.',
        );
    }
}
