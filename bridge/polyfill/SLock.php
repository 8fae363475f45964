<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

use SLock\Plain\Hold;
use SLock\Plain\Lifetime;
use SLock\Plain\Owner;
use SLock\Plain\Settings;
use SLock\Plain\Table;
use SLock\Plain\Transaction;
use SLock\UnsupportedException;

/**
 * SLock in plain PHP, for memory:// and flock://. The package's stub describes the methods.
 *
 * @mago-expect lint:too-many-methods,excessive-parameter-list
 */
class SLock implements SLock\Locker
{
    private ?Owner $owner = null;
    private bool $isKept = false;

    public function __construct(
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?float $timeout = null,
        ?float $ttl = null,
        bool $renew = true,
        ?string $prefix = null,
        bool $reentrant = false,
        ?callable $sleep = null,
        ?float $maxHold = null,
        ?int $maxWaiters = null,
        ?callable $onLost = null,
    ) {
        $settings = new Settings($dsn, $timeout, $ttl, $renew, $prefix, $maxHold, $maxWaiters);
        if ($onLost !== null) {
            throw new UnsupportedException('Only the slock extension can interrupt a holder with $onLost. ' . Settings::INSTALL . '.');
        }
        $this->owner = new Owner(Lifetime::ownerOf($this), $settings, $reentrant, $sleep === null ? null : $sleep(...));
    }

    /** For subclasses to call. The holds end a moment later, when the object is freed. */
    public function __destruct() {}

    /** Plain PHP can't tell. */
    protected function isDestroyedByExit(): bool
    {
        return false;
    }

    public function lock(int|string $mutex, ?float $timeout = null)
    {
        $this->keptOwner()->take($mutex, $this->owner()->deadline($timeout));

        return $mutex;
    }

    public function tryLock(int|string $mutex): bool
    {
        return $this->keptOwner()->take($mutex, null) !== null;
    }

    public function lockAll(array $mutexes, ?float $timeout = null): void
    {
        $this->keptOwner()->takeAll($mutexes, $this->owner()->deadline($timeout));
    }

    public function lockShared(int|string $mutex, ?float $timeout = null, ?int $limit = null): int|string
    {
        $this->keptOwner()->take($mutex, $this->owner()->deadline($timeout), true, $limit);

        return $mutex;
    }

    public function tryLockShared(int|string $mutex, ?int $limit = null): bool
    {
        return $this->keptOwner()->take($mutex, null, true, $limit) !== null;
    }

    public function promote(int|string $mutex, ?float $timeout = null): bool
    {
        $owner = $this->owner();
        [$deadline, $hold] = [$owner->deadline($timeout), $this->lockedOnce($mutex, 'promote()', unlessShared: false)];
        $isAlone = static fn(): bool => $owner->table()->rivals($hold->identity) === [$owner->standing($mutex, 'promote()')];
        if ($isAlone() || Hold::now() < $deadline && $owner->wait(clone $hold, $deadline, $isAlone, promoted: $hold)) {
            $hold->shared = false;
        }

        return !$hold->shared;
    }

    public function demote(int|string $mutex): bool
    {
        $this->owner()->settings->requireMemory('demote()');
        if ($this->owner()->find($mutex) === null) {
            return false;
        }
        $hold = $this->lockedOnce($mutex, 'demote()', unlessShared: true);
        [$hold->shared, $hold->fence] = [true, null];

        return true;
    }

    public function allowOtherFibers(): void
    {
        $this->owner()->allowsOtherFibers = true;
    }

    public function synchronized(int|string|array $mutex, callable $callback, ?float $timeout = null): mixed
    {
        $owner = $this->owner();

        return $owner->run($owner->takeAll((array) $mutex, $owner->deadline($timeout)), $callback, throwsLoss: true);
    }

    public function transaction(int|string|array $mutex, \PDO $db, callable $callback, ?float $timeout = null): mixed
    {
        $begin = static fn(): \PDO => $db->beginTransaction() ? $db : throw new \PDOException('The transaction did not begin.');

        return self::transactionThrough($mutex, $db, $callback, $begin, $db->commit(...), $db->rollBack(...), $timeout);
    }

    /** @internal */
    public function transactionThrough(
        int|string|array $mutex,
        \PDO $db,
        callable $callback,
        callable $begin,
        callable $commit,
        callable $rollBack,
        ?float $timeout = null,
    ): mixed {
        [$owner, $names] = [$this->owner(), array_values((array) $mutex)];
        $deadline = $owner->deadline($timeout);
        $transaction = new Transaction($db, array_map($owner->settings->identity(...), $names), $rollBack(...));

        return $owner->run($owner->takeAll($names, $deadline), static function () use ($transaction, $owner, $names, $deadline, $begin, $callback, $commit): mixed {
            try {
                $db = $transaction->begin($begin);
                if (!$transaction->tryLock() && !$owner->poll($transaction->tryLock(...), $deadline)) {
                    throw $owner->timeout($names[0]);
                }
                $value = $callback($db);
                $transaction->commit($commit);

                return $value;
            } finally {
                $transaction->end();
            }
        });
    }

    /** The waiters look for the value in turn, under the lock. */
    public function singleFlight(int|string $mutex, callable $find, callable $build, ?float $timeout = null): mixed
    {
        $owner = $this->owner();
        $owner->settings->identity($mutex);
        $deadline = $owner->deadline($timeout);

        return $find() ?? $owner->run($owner->takeAll([$mutex], $deadline), static fn(): mixed => $find() ?? $build());
    }

    public function release(int|string|false|null $mutex)
    {
        $hold = $mutex === false || $mutex === null ? null : $this->owner()->find($mutex);

        return $hold !== null && ($this->owner()->release($hold) || throw $hold->loss());
    }

    public function clean()
    {
        $owner = $this->owner();
        $owner->table()->clean(static fn(Hold $hold): bool => $hold->owner === $owner->number && ($hold->isOfThisFiber() || $hold->hasFiberEnded()));
    }

    public static function releaseAll(): void
    {
        foreach (Table::all() as $table) {
            $table->clean(static fn(Hold $hold): bool => $hold->isOfThisFiber() || $hold->hasFiberEnded());
        }
    }

    public function holds(int|string $mutex): bool
    {
        return $this->owner()->find($mutex)?->stands() === true;
    }

    public function remaining(int|string $mutex): ?float
    {
        $hold = $this->owner()->find($mutex);

        return $hold?->stands() === true ? $hold->ends - Hold::now() : null;
    }

    public function extend(int|string $mutex, ?float $ttl = null): void
    {
        $ttl = $ttl === null ? null : Settings::checkLease($ttl);
        $this->owner()->lease($this->owner()->standing($mutex, 'extend()'), $ttl);
    }

    public function fence(int|string $mutex): int
    {
        if ($this->owner()->find($mutex)?->shared === true) {
            throw new UnsupportedException('fence() needs an exclusive hold.');
        }
        $hold = $this->owner()->standing($mutex, 'fence()');

        return $hold->fence ??= $this->owner()->table()->nextFence();
    }

    public function detach(int|string $mutex, float $ttl): string
    {
        self::detachAs($mutex, $token = bin2hex(random_bytes(24)), $ttl);

        return $token;
    }

    public function detachAs(int|string $mutex, #[\SensitiveParameter] string $token, float $ttl): void
    {
        $ends = Hold::now() + Settings::checkLease($ttl);
        if ($token === '' || strlen($token) > 4096) {
            throw new \ValueError('$token must be 1 to 4096 bytes');
        }
        $hold = $this->lockedOnce($mutex, 'detach()');
        [$hold->owner, $hold->token, $hold->ends] = [0, $token, $ends];
    }

    public function remainingDetached(int|string $mutex, #[\SensitiveParameter] string $token): ?float
    {
        return $this->owner()->detached($mutex, $token)?->describe()['remaining'] ?? null;
    }

    public function extendDetached(int|string $mutex, #[\SensitiveParameter] string $token, float $ttl): bool
    {
        [$ends, $hold] = [Hold::now() + Settings::checkLease($ttl), $this->owner()->detached($mutex, $token)];
        if ($hold !== null) {
            $hold->ends = $ends;
        }

        return $hold !== null;
    }

    public function releaseDetached(int|string $mutex, #[\SensitiveParameter] string $token): bool
    {
        $hold = $this->owner()->detached($mutex, $token);

        return $hold !== null && $this->owner()->table()->remove($hold);
    }

    public function adopt(int|string $mutex, #[\SensitiveParameter] string $token): bool
    {
        $owner = $this->keptOwner();
        [$detached, $own] = [$owner->detached($mutex, $token), $owner->find($mutex)];
        $owner->table()->clean(static fn(Hold $hold): bool => $hold === $own && !$hold->stands());
        if ($detached === null || $owner->find($mutex) !== null || !$owner->table()->remove($detached)) {
            return false;
        }
        $hold = new Hold($owner->number, $mutex, $detached->identity, $detached->shared);
        $hold->fence = $detached->fence;
        $owner->lease($hold);
        $owner->table()->add($hold);

        return true;
    }

    public function effectiveSettings(): array
    {
        $settings = $this->owner()->settings;

        return ['backend' => $settings->folder === null ? 'memory' : 'flock', 'timeout' => $settings->timeout, 'ttl' => $settings->ttl, 'maxHold' => $settings->maxHold];
    }

    public function inspect(int|string $mutex): ?array
    {
        return $this->owner()->table()->inspect($mutex, $this->owner()->settings->identity($mutex));
    }

    public function locks(): array
    {
        [$settings, $table] = [$this->owner()->settings, $this->owner()->table()];
        $settings->requireMemory('locks()');
        $identities = array_filter(array_unique(array_column($table->standing(), 'identity')), static fn(string $one): bool => str_starts_with($one, $settings->prefix));
        sort($identities, SORT_STRING);

        return array_values(array_filter(array_map(static fn(string $one): ?array => $table->inspect(substr($one, strlen($settings->prefix)), $one), $identities)));
    }

    public function forceRelease(int|string $mutex): bool
    {
        $this->owner()->settings->requireMemory('forceRelease()');
        $holds = $this->owner()->table()->standing($this->owner()->settings->identity($mutex));
        foreach ($holds as $hold) {
            $hold->wasForced = true;
        }

        return $holds !== [];
    }

    /** The extension counts nothing on memory:// either. */
    public static function stats(): array
    {
        return (new Settings())->folder === null ? [] : throw new UnsupportedException('Only the slock extension keeps statistics. ' . Settings::INSTALL . '.');
    }

    public static function metrics(): string
    {
        self::stats();

        return '';
    }

    public static function trace(?string $id): void
    {
        Hold::$currentTrace = $id;
    }

    public function __debugInfo(): array
    {
        return [];
    }

    public function __serialize(): array
    {
        throw new \Exception("Serialization of '" . static::class . "' is not allowed");
    }

    private function __clone(): void {}

    /** A subclass may skip the constructor. */
    private function owner(): Owner
    {
        return $this->owner ??= new Owner(Lifetime::ownerOf($this), new Settings());
    }

    /** owner(), for a method whose hold would be gone at once if the object died with the call. */
    private function keptOwner(): Owner
    {
        if (!$this->isKept) {
            // Nothing else tells PHP code how many references an object has. Two are those of the call and of this dump.
            ob_start();
            debug_zval_dump($this);
            $hasNoOther = preg_match('/^.* refcount\(2\)\{/', (string) ob_get_clean()) === 1;
            $frames = debug_backtrace(DEBUG_BACKTRACE_PROVIDE_OBJECT | DEBUG_BACKTRACE_IGNORE_ARGS, 3);
            if ($hasNoOther && isset($frames[1]['file']) && ($frames[2]['object'] ?? null) !== $this) {
                throw new \Error('This SLock object would be destroyed at once, and its lock with it. Keep it in a variable, or use synchronized().');
            }
            $this->isKept = true;
        }

        return $this->owner();
    }

    /** @param ?bool $unlessShared A hold in this mode needs no change, so it may be locked more than once. */
    private function lockedOnce(int|string $mutex, string $method, ?bool $unlessShared = null): Hold
    {
        $hold = $this->owner()->find($mutex);

        return $hold === null || $hold->depth === 1 || $hold->shared === $unlessShared
            ? $this->owner()->standing($mutex, $method)
            : throw new UnsupportedException("{$method} would change a lock that an outer section relies on. Release the inner locks first.");
    }
}
