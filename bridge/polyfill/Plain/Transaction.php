<?php

declare(strict_types=1);

namespace SLock\Plain;

use SLock\UnsupportedException;

/**
 * One transaction under the database's own lock, which is the same lock that the extension takes.
 *
 * @internal
 */
final class Transaction
{
    /** Finds a cluster whose nodes each have their own locks, or a server that only imitates MySQL. */
    private const UNSAFE_MYSQL = "SHOW VARIABLES WHERE (Variable_name = 'wsrep_on' AND Value = 'ON')
        OR (Variable_name = 'group_replication_single_primary_mode' AND Value = 'OFF')
        OR (Variable_name = 'ndb_connectstring' AND Value <> '')
        OR (Variable_name = 'version' AND (Value LIKE '%TiDB%' OR Value LIKE '%Vitess%'))";

    private readonly string $driver;

    /** @var list<int> */
    private array $keys = [];
    private int|false $openIn = false;
    private bool $hasCommitted = false;

    /**
     * @param list<string> $identities
     * @param \Closure(): mixed $rollBack
     */
    public function __construct(
        private \PDO $db,
        array $identities,
        private readonly \Closure $rollBack,
    ) {
        $this->driver = (string) $db->getAttribute(\PDO::ATTR_DRIVER_NAME);
        if (!in_array($this->driver, ['mysql', 'pgsql', 'sqlite'], true)) {
            throw new UnsupportedException("transaction() can't lock safely through PDO's {$this->driver} driver; these can: mysql, pgsql, sqlite.");
        }
        if ($this->driver === 'mysql' && $db->getAttribute(\PDO::ATTR_PERSISTENT) === true) {
            throw new UnsupportedException('Without the slock extension, a fatal error would leave a persistent MySQL connection locked. Use an ordinary one.');
        }
        foreach ($identities ?: throw new \ValueError('transaction() needs at least one name.') as $identity) {
            $hash = Blake3::deriveKey('SLock transaction', str_starts_with($identity, 'sl:') ? substr($identity, 3) : $identity);
            $this->keys[] = (int) current((array) unpack('J', $hash));
        }
        $this->keys = array_values(array_unique($this->keys));
        sort($this->keys);
        $this->refuseNesting();
    }

    /** @param callable(): \PDO $begin */
    public function begin(callable $begin): \PDO
    {
        $this->refuseNesting();
        $this->openIn = getmypid();
        $this->db = $this->loudly($begin);
        if ($this->driver === 'mysql' && ($setting = $this->query(self::UNSAFE_MYSQL)) !== '') {
            throw new UnsupportedException("transaction() can't keep two writers apart on this server: its variable {$setting} shows a cluster.");
        }

        return $this->db;
    }

    /** Takes all the locks or none. On success, the transaction sees all that earlier holders committed. */
    public function tryLock(): bool
    {
        return match ($this->driver) {
            'mysql' => $this->tryLockMySql(),
            'pgsql' => $this->tryLockPostgreSql(),
            default => $this->tryLockSqlite(),
        };
    }

    /** A forked child leaves the transaction to its parent. */
    public function commit(callable $commit): void
    {
        if ($this->openIn !== getmypid()) {
            return;
        }
        // MySQL's client learns of a deadlock's rollback only from the next statement that succeeds.
        if ($this->driver === 'mysql') {
            $this->attempt('DO 0', []);
        }
        // PostgreSQL's COMMIT would roll an aborted transaction back, and report success.
        if (!$this->db->inTransaction() || $this->driver === 'pgsql' && !$this->attempt("SELECT current_setting('slock.locked')::int", ['25P02', '22P02'])) {
            throw new \ValueError('The transaction ended before its callback returned, so transaction() committed nothing itself; whatever the callback committed is stored.');
        }
        $this->loudly($commit);
        $this->hasCommitted = true;
    }

    /** Rolls back unless it has committed, and releases the database's locks. */
    public function end(): void
    {
        if ($this->openIn !== getmypid()) {
            return;
        }
        $this->openIn = false;
        if (!$this->hasCommitted) {
            // PDO can't roll back a transaction that SQLite has ended.
            if ($this->driver === 'sqlite' && $this->db->inTransaction()) {
                $this->attempt('BEGIN');
            }
            $this->succeeds($this->rollBack);
            if ($this->db->inTransaction() && !$this->succeeds($this->db->rollBack(...))) {
                return;
            }
        }
        $this->unlock();
    }

    /** `exit` runs no `finally`. */
    public function __destruct()
    {
        $this->end();
    }

    private function tryLockMySql(): bool
    {
        if ($this->query('SELECT ' . $this->calls("GET_LOCK('%stransaction:%016x', 0)", ' AND ')) === '1') {
            return true;
        }
        $this->unlock();

        return false;
    }

    /** The statement that locks has already taken a snapshot, so the session's lock is swapped for a second transaction's. */
    private function tryLockPostgreSql(): bool
    {
        $each = "FROM unnest('{" . implode(',', $this->keys) . "}'::int8[]) AS key";
        $isLocked = false;
        try {
            $isLocked = $this->attempt("SET LOCAL lock_timeout = 1; SELECT pg_advisory_lock(key) {$each}; COMMIT AND CHAIN;
                SET LOCAL slock.locked = 1; SELECT pg_advisory_xact_lock(key), pg_advisory_unlock(key) {$each}", ['55P03']);
        } finally {
            if (!$isLocked) {
                $this->attempt("ROLLBACK AND CHAIN; SELECT pg_advisory_unlock(key) {$each}");
            }
        }

        return $isLocked;
    }

    private function tryLockSqlite(): bool
    {
        $usual = (int) $this->query('PRAGMA busy_timeout');
        try {
            return $this->attempt('PRAGMA busy_timeout = 0; COMMIT; BEGIN IMMEDIATE', [5]);
        } finally {
            // After a refusal, PDO still believes in its transaction.
            $this->attempt("PRAGMA busy_timeout = {$usual}; BEGIN");
        }
    }

    private function refuseNesting(): void
    {
        if ($this->db->inTransaction()) {
            throw new \ValueError('The connection is in a transaction already. Make transaction() the outermost one, and give it all the names.');
        }
    }

    private function unlock(): void
    {
        if ($this->driver === 'mysql') {
            $this->attempt('DO ' . $this->calls("RELEASE_LOCK('%stransaction:%016x')", ', '));
        }
    }

    private function calls(string $format, string $separator): string
    {
        return implode($separator, array_map(static fn(int $key): string => sprintf($format, Settings::MARKER, $key), $this->keys));
    }

    private function query(string $sql): string
    {
        return (string) $this->loudly(fn(): mixed => ($this->db->query($sql) ?: null)?->fetchColumn());
    }

    /** @param ?list<int|string> $refusals The driver's codes and SQL states that give false. Null stands for all. */
    private function attempt(string $sql, ?array $refusals = null): bool
    {
        try {
            return $this->loudly(fn(): mixed => $this->db->exec($sql)) !== false;
        } catch (\PDOException $error) {
            return $refusals === null || array_intersect(array_slice($error->errorInfo ?? [], 0, 2), $refusals) !== [] ? false : throw $error;
        }
    }

    /** @param callable(): mixed $step */
    private function succeeds(callable $step): bool
    {
        try {
            return $this->loudly($step) !== false;
        } catch (\Throwable) {
            return false;
        }
    }

    /**
     * The application may have chosen any error mode, and gets it back.
     *
     * @template T
     * @param callable(): T $step
     * @return T
     */
    private function loudly(callable $step): mixed
    {
        [$db, $usual] = [$this->db, (int) $this->db->getAttribute(\PDO::ATTR_ERRMODE)];
        $db->setAttribute(\PDO::ATTR_ERRMODE, \PDO::ERRMODE_EXCEPTION);
        try {
            return $step();
        } finally {
            $db->setAttribute(\PDO::ATTR_ERRMODE, $usual);
        }
    }
}
