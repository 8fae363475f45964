<?php

/**
 * Declarations of the slock extension, for editors and type checkers. Never include this file.
 */

namespace {
    /**
     * Mutual exclusion by name, between processes, hosts, fibers and coroutines.
     *
     * Keep the object in a variable: taking a lock through a temporary one throws an Error.
     *
     * @phpstan-type Holder array{pid: ?int, host: ?string, script: ?string, trace: ?string, age: ?float, remaining: ?float}
     * @phpstan-type Lock array{mutex: int|string, mode: 'exclusive'|'shared', holders: list<Holder>, waiters: list<Holder>}
     * @phpstan-type Times array{count: int, sum: float, max: float, buckets: array<array-key, int>}
     * @phpstan-type Counts array{acquired: int, contended: int, timed_out: int, deadlocks: int, lost: int, recovered: int, abandoned: int, backend_errors: int, failed_renewals: int, reclaimed: int, queue_full: int, holders: int, waiters: int, oldest_hold: float, wait: Times, hold: Times}
     */
    class SLock implements SLock\Locker
    {
        /**
         * @param string|list<string>|null $dsn The back end; a list is RedLock. Default: slock.dsn.
         * @param ?float $timeout Seconds to wait; 0 tries once, INF waits for ever. Default: slock.timeout.
         * @param ?float $ttl The lease in seconds. Default: slock.ttl.
         * @param bool $renew True: held while the holder lives. False: ends after $ttl.
         * @param ?string $prefix Put before every name. Default: slock.prefix.
         * @param bool $reentrant True: locking again counts, and needs as many releases.
         * @param ?callable(float): mixed $sleep Waits that many seconds through an event loop. Swoole and Revolt need none.
         * @param ?float $maxHold A hold ends after this many seconds, renewed or not. Default: slock.max_hold.
         * @param ?int $maxWaiters Don't wait for a name that this many wait for. Default: slock.max_waiters.
         * @param ?callable(\SLock\LostException): mixed $onLost Runs in the holder when a hold is lost, and may throw.
         * @throws \SLock\UnsupportedException|\ValueError
         */
        public function __construct(
            #[\SensitiveParameter] string|array|null $dsn = null,
            ?float $timeout = null,
            ?float $ttl = null,
            bool $renew = true,
            ?string $prefix = null,
            bool $reentrant = false,
            ?callable $sleep = null,
            ?float $maxHold = null,
            ?int $maxWaiters = null,
            ?callable $onLost = null,
        ) {}

        /** Releases all that the object holds; after exit or the script's end, once the session is written. */
        public function __destruct() {}

        /** For a subclass's destructor: whether exit is destroying the object along with a function's variables. */
        protected function isDestroyedByExit(): bool {}

        /**
         * Waits for the name and returns it as given.
         *
         * @tentative-return-type
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function lock(int|string $mutex, ?float $timeout = null): int|string {}

        /**
         * Takes the name if it is free. False means busy; an outage throws.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function tryLock(int|string $mutex): bool {}

        /**
         * Takes all the names or none, within one timeout. At most 100,000, and 16 MiB with their prefixes.
         *
         * @param array<int|string> $mutexes
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function lockAll(array $mutexes, ?float $timeout = null): void {}

        /**
         * Joins the readers of a name; with $limit, only while fewer than $limit hold it.
         *
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function lockShared(int|string $mutex, ?float $timeout = null, ?int $limit = null): int|string {}

        /**
         * Joins the readers of a name if that needs no wait.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function tryLockShared(int|string $mutex, ?int $limit = null): bool {}

        /**
         * Makes a shared hold exclusive, with no other holder in between. It waits for the other readers to leave, and
         * keeps new ones out meanwhile. False if some stay until the timeout; the shared hold is then kept.
         *
         * @throws \SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function promote(int|string $mutex, ?float $timeout = null): bool {}

        /**
         * Makes an exclusive hold shared, with no writer in between. False if this object does not hold the name.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function demote(int|string $mutex): bool {}

        /** From now on, a method that is given a name also acts on the hold that another fiber took through this object. */
        public function allowOtherFibers(): void {}

        /**
         * Runs the callback under the lock and releases however it ends.
         *
         * @template T
         * @param int|string|array<int|string> $mutex
         * @param callable(): T $callback
         * @return T
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function synchronized(int|string|array $mutex, callable $callback, ?float $timeout = null): mixed {}

        /**
         * Waits for the names, runs the callback in a transaction, commits, and then releases. An exception rolls back.
         * No update is lost even if the lock fails. For MySQL, MariaDB, PostgreSQL and SQLite.
         *
         * @template T
         * @param int|string|array<int|string> $mutex
         * @param callable(\PDO): T $callback
         * @return T
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\BackendException|\SLock\UnsupportedException|\PDOException|\ValueError
         */
        public function transaction(int|string|array $mutex, \PDO $db, callable $callback, ?float $timeout = null): mixed {}

        /**
         * transaction(), for a framework that begins and ends transactions itself.
         *
         * @internal
         * @template T
         * @param int|string|array<int|string> $mutex
         * @param callable(\PDO): T $callback
         * @param callable(): \PDO $begin Runs no statement but BEGIN, and returns the connection that has the transaction.
         * @param callable(): mixed $commit
         * @param callable(): mixed $rollBack Is also called if $begin or $commit throws, but not after a fatal error.
         * @return T
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\BackendException|\SLock\UnsupportedException|\PDOException|\ValueError
         */
        public function transactionThrough(
            int|string|array $mutex,
            \PDO $db,
            callable $callback,
            callable $begin,
            callable $commit,
            callable $rollBack,
            ?float $timeout = null,
        ): mixed {}

        /**
         * Returns what $find returns, unless that is null. Then one caller runs $build, which stores the value and
         * returns it, and the others wait for that and call $find again.
         *
         * @template T
         * @param callable(): ?T $find
         * @param callable(): T $build
         * @return T
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\BackendException|\ValueError
         */
        public function singleFlight(int|string $mutex, callable $find, callable $build, ?float $timeout = null): mixed {}

        /**
         * Ends the hold. False if this object does not hold the name.
         *
         * @tentative-return-type
         * @throws \SLock\LostException|\ValueError
         */
        public function release(int|string|false|null $mutex): bool {}

        /**
         * Releases all that the object holds, except the holds of other running fibers.
         *
         * @tentative-return-type
         */
        public function clean(): void {}

        /** Does clean() on every object: for use between the jobs of a long-lived worker. */
        public static function releaseAll(): void {}

        /**
         * Asks the back end whether the hold still stands.
         *
         * @throws \SLock\BackendException|\ValueError
         */
        public function holds(int|string $mutex): bool {}

        /**
         * Seconds of lease left; INF without a lease; null if not held.
         *
         * @throws \SLock\BackendException|\ValueError
         */
        public function remaining(int|string $mutex): ?float {}

        /**
         * Restarts the lease at $ttl seconds from now.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function extend(int|string $mutex, ?float $ttl = null): void {}

        /**
         * A number that is fixed for one exclusive hold and above that of every earlier hold.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function fence(int|string $mutex): int {}

        /**
         * Lets the hold outlive the request for $ttl seconds. Returns the token for adopt().
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function detach(int|string $mutex, float $ttl): string {}

        /**
         * The same under a token that the caller chooses, of 1 to 4,096 bytes.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function detachAs(int|string $mutex, #[\SensitiveParameter] string $token, float $ttl): void {}

        /**
         * Seconds that the detached hold with this token has left; null if there is none.
         *
         * @throws \SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function remainingDetached(int|string $mutex, #[\SensitiveParameter] string $token): ?float {}

        /**
         * Restarts the lease of the detached hold with this token. False if there is none.
         *
         * @throws \SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function extendDetached(int|string $mutex, #[\SensitiveParameter] string $token, float $ttl): bool {}

        /**
         * Ends the detached hold with this token. False if there is none.
         *
         * @throws \SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function releaseDetached(int|string $mutex, #[\SensitiveParameter] string $token): bool {}

        /**
         * Takes over a detached hold. Succeeds once per token.
         *
         * @throws \SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function adopt(int|string $mutex, #[\SensitiveParameter] string $token): bool {}

        /**
         * What the constructor's arguments and php.ini come to for this object.
         *
         * @return array{backend: string, timeout: float, ttl: float, maxHold: float, table?: string}
         */
        public function effectiveSettings(): array {}

        /**
         * @return Lock|null Null if the name is free.
         * @throws \SLock\BackendException|\ValueError
         */
        public function inspect(int|string $mutex): ?array {}

        /**
         * @return list<Lock> All that is held under the prefix, by name.
         * @throws \SLock\BackendException|\SLock\UnsupportedException
         */
        public function locks(): array {}

        /**
         * Ends every hold on the name, whoever has it. False if there was none.
         *
         * @throws \SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function forceRelease(int|string $mutex): bool {}

        /**
         * @return array<string, array<array-key, Counts>> The host's counts, by back end and name pattern.
         * @throws \SLock\BackendException|\ValueError
         */
        public static function stats(): array {}

        /**
         * The same counts in the Prometheus text format.
         *
         * @throws \SLock\BackendException|\ValueError
         */
        public static function metrics(): string {}

        /**
         * Tags the holds and log lines that follow in this request.
         *
         * @throws \ValueError
         */
        public static function trace(?string $id): void {}
    }
}

namespace SLock {
    /** Taking, releasing, leases and fences: the type to ask for in code that a test may give a fake. */
    interface Locker
    {
        /**
         * Waits for the name and returns it as given.
         *
         * @tentative-return-type
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function lock(int|string $mutex, ?float $timeout = null): int|string;

        /**
         * Takes the name if it is free. False means busy; an outage throws.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function tryLock(int|string $mutex): bool;

        /**
         * Takes all the names or none, within one timeout. At most 100,000, and 16 MiB with their prefixes.
         *
         * @param array<int|string> $mutexes
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function lockAll(array $mutexes, ?float $timeout = null): void;

        /**
         * Joins the readers of a name; with $limit, only while fewer than $limit hold it.
         *
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function lockShared(int|string $mutex, ?float $timeout = null, ?int $limit = null): int|string;

        /**
         * Joins the readers of a name if that needs no wait.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function tryLockShared(int|string $mutex, ?int $limit = null): bool;

        /**
         * Runs the callback under the lock and releases however it ends.
         *
         * @template T
         * @param int|string|array<int|string> $mutex
         * @param callable(): T $callback
         * @return T
         * @throws \SLock\TimeoutException|\SLock\DeadlockException|\SLock\LostException|\SLock\BackendException|\ValueError
         */
        public function synchronized(int|string|array $mutex, callable $callback, ?float $timeout = null): mixed;

        /**
         * Ends the hold. False if this object does not hold the name.
         *
         * @tentative-return-type
         * @throws \SLock\LostException|\ValueError
         */
        public function release(int|string|false|null $mutex): bool;

        /**
         * Releases all that the object holds, except the holds of other running fibers.
         *
         * @tentative-return-type
         */
        public function clean(): void;

        /**
         * Asks the back end whether the hold still stands.
         *
         * @throws \SLock\BackendException|\ValueError
         */
        public function holds(int|string $mutex): bool;

        /**
         * Seconds of lease left; INF without a lease; null if not held.
         *
         * @throws \SLock\BackendException|\ValueError
         */
        public function remaining(int|string $mutex): ?float;

        /**
         * Restarts the lease at $ttl seconds from now.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function extend(int|string $mutex, ?float $ttl = null): void;

        /**
         * A number that is fixed for one exclusive hold and above that of every earlier hold.
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function fence(int|string $mutex): int;

        /**
         * Lets the hold outlive the request for $ttl seconds. Returns the token for adopt().
         *
         * @throws \SLock\LostException|\SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function detach(int|string $mutex, float $ttl): string;

        /**
         * Takes over a detached hold. Succeeds once per token.
         *
         * @throws \SLock\BackendException|\SLock\UnsupportedException|\ValueError
         */
        public function adopt(int|string $mutex, #[\SensitiveParameter] string $token): bool;
    }

    class Exception extends \RuntimeException {}

    /** The wait ran out. */
    class TimeoutException extends Exception
    {
        public int|string|null $mutex = null;

        /** @var array{pid: ?int, host: ?string, script: ?string, trace: ?string, age: ?float, remaining: ?float}|null */
        public ?array $holder = null;

        public function __toString(): string {}
    }

    /** The call didn't wait, because $maxWaiters others do. */
    class QueueFullException extends TimeoutException {}

    /** The wait could never end. */
    class DeadlockException extends Exception
    {
        public int|string|null $mutex = null;

        /** @var list<int|string> The names on the cycle, starting with $mutex. */
        public array $cycle = [];

        public function __toString(): string {}
    }

    /** A hold ended before its release. */
    class LostException extends Exception
    {
        public int|string|null $mutex = null;
    }

    /** The back end is down, refuses, is full or is unusable. */
    class BackendException extends Exception {}

    /** This back end cannot do that safely. */
    class UnsupportedException extends Exception {}
}

namespace SLock\Internal {
    /** @internal For `slock doctor`. It may change in any release. */
    class Examiner extends \SLock
    {
        /**
         * Where this object locks, without credentials. Two processes share their locks if "place" is equal, and are
         * taken to be meant to if "application" is.
         *
         * @return array{place: string, application: string, prefix: string, dsn: string}
         */
        public function whereabouts(): array {}

        /**
         * @return list<array<string, string>> How each server of the back end is set up.
         * @throws \SLock\BackendException
         */
        public function serverFacts(): array {}

        /** @return list<array{backend: string, pattern: string, age: float}> Seconds since this host last used each pattern. */
        public static function lastUses(): array {}
    }

    /** @internal For the bridge package's Symfony semaphores. It may change in any release. */
    class WeightedLocker extends \SLock
    {
        /**
         * Has this object's later shared holds count as $weight holders towards the limits of other objects that called
         * this. False, with no effect, on a back end other than Redis.
         *
         * @throws \ValueError
         */
        public function weighHolds(int $weight): bool {}
    }
}
