<?php

declare(strict_types=1);

namespace SLock\Plain;

use SLock\DeadlockException;
use SLock\LostException;
use SLock\QueueFullException;
use SLock\TimeoutException;
use SLock\UnsupportedException;

/**
 * How one SLock object takes, finds and releases its holds.
 *
 * @internal
 */
final class Owner
{
    public bool $allowsOtherFibers = false;

    /** @param ?\Closure(float): mixed $sleep */
    public function __construct(
        public readonly int $number,
        public readonly Settings $settings,
        private readonly bool $reentrant = false,
        private readonly ?\Closure $sleep = null,
    ) {}

    public function table(): Table
    {
        return Table::of($this->settings->folder);
    }

    public function deadline(?float $timeout): float
    {
        return Hold::now() + Settings::checkTimeout($timeout ?? $this->settings->timeout);
    }

    public function find(int|string $name): ?Hold
    {
        $found = null;
        foreach ($this->table()->holds($this->settings->identity($name)) as $hold) {
            if ($hold->owner === $this->number && ($hold->isOfThisFiber() || $found === null && ($this->allowsOtherFibers || $hold->hasFiberEnded()))) {
                $found = $hold;
            }
        }

        return $found;
    }

    /** For the methods that only memory:// has. */
    public function standing(int|string $name, string $method): Hold
    {
        $this->settings->requireMemory($method);
        $hold = $this->find($name);
        if ($hold === null) {
            $loss = new LostException("{$method} needs a lock that this object holds.");
            $loss->mutex = $name;

            throw $loss;
        }

        return $hold->stands() ? $hold : throw $hold->loss();
    }

    public function detached(int|string $name, #[\SensitiveParameter] string $token): ?Hold
    {
        $this->settings->requireMemory('detached holds');
        $holds = $this->table()->standing($this->settings->identity($name));

        return current(array_filter($holds, static fn(Hold $hold): bool => $hold->token !== null && hash_equals($hold->token, $token))) ?: null;
    }

    /** Starts the lease. A renewed hold has none, since it ends with its process. */
    public function lease(Hold $hold, ?float $ttl = null): void
    {
        $hold->ends = min($hold->since + $this->settings->maxHold, $this->settings->renew ? INF : Hold::now() + ($ttl ?? $this->settings->ttl));
    }

    /** Without a deadline it tries once, and gives null for a busy name. */
    public function take(int|string $name, ?float $deadline, bool $shared = false, ?int $limit = null): ?Hold
    {
        if (extension_loaded('swoole') && (int) (new \ReflectionMethod('Swoole\Coroutine', 'getCid'))->invoke(null) > 0) {
            throw new UnsupportedException('Only the slock extension can tell Swoole\'s coroutines apart. ' . Settings::INSTALL . '.');
        }
        if ($limit !== null && $limit < 1) {
            throw new \ValueError('$limit must be 1 or more');
        }
        if ($limit !== null) {
            $this->settings->requireMemory('a limit');
        }
        $own = $this->find($name);
        if ($own !== null && $own->isOfThisFiber() && !$own->isAbandoned()) {
            if ($this->reentrant && $own->shared === $shared) {
                $own->depth = $own->stands() ? $own->depth + 1 : throw $own->loss();

                return $own;
            }
            if ($own->stands()) {
                return $deadline === null ? null : throw self::deadlock($name);
            }
            $this->table()->clean(static fn(Hold $hold): bool => $hold === $own);
        }
        $hold = new Hold($this->number, $name, $this->settings->identity($name), $shared);
        $try = fn(): bool => $this->isNext($hold) && $this->table()->tryAdd($hold, $limit);
        if (!$try() && ($deadline === null || !$this->wait($hold, $deadline, $try, $limit))) {
            return $deadline === null ? null : throw $this->timeout($name);
        }
        $hold->since = Hold::now();
        $this->lease($hold);

        return $hold;
    }

    /**
     * @param array<mixed> $names
     * @return list<Hold>
     */
    public function takeAll(array $names, float $deadline): array
    {
        if (count($names) > 100_000) {
            throw new \ValueError('At most 100000 names can be locked at once');
        }
        $bytes = array_sum(array_map(fn(mixed $name): int => strlen($this->settings->identity($name)), $names));
        if ($bytes > (16 << 20)) {
            throw new \ValueError("The names may have 16777216 bytes with their prefixes, {$bytes} given");
        }
        /** @var array<array-key, int|string> $sorted */
        $sorted = array_combine(array_map($this->settings->identity(...), $names), $names);
        ksort($sorted, SORT_STRING);
        $isGone = fn(Hold $hold): bool => !$hold->stands() || !$this->table()->has($hold);
        do {
            [$holds, $hasAll] = [[], false];
            try {
                foreach ($sorted as $name) {
                    $holds[] = $this->take($name, $deadline) ?? throw $this->timeout($name);
                }
                // While it waited, a lease may have run out, or the process may have forked.
                $gone = current(array_filter($holds, $isGone));
                $hasAll = $gone === false;
            } finally {
                array_map($this->release(...), $hasAll ? [] : $holds);
            }
        } while ($gone !== false && Hold::now() < $deadline);

        return $gone === false ? $holds : throw $this->timeout($gone->name);
    }

    /** Undoes one take(), unless the hold has been released or detached since. False if it was lost. */
    public function release(Hold $hold): bool
    {
        if ($hold->token !== null || !$this->table()->has($hold)) {
            return true;
        }

        return --$hold->depth > 0 ? $hold->stands() : $this->table()->remove($hold);
    }

    /**
     * Runs the callback, and then releases the holds. A loss is logged if it can't or mustn't be thrown.
     *
     * @template T
     * @param list<Hold> $holds
     * @param callable(): T $callback
     * @return T
     */
    public function run(array $holds, callable $callback, bool $throwsLoss = false): mixed
    {
        $loss = null;
        try {
            $value = $callback();
            $loss = $throwsLoss ? current(array_filter($holds, fn(Hold $hold): bool => $hold->token === null && $this->table()->has($hold) && !$hold->stands())) : null;
        } finally {
            foreach ($holds as $hold) {
                if (!$this->release($hold) && $hold !== $loss) {
                    error_log("SLock: {$hold->loss()->getMessage()}");
                }
            }
        }

        return $loss instanceof Hold ? throw $loss->loss() : $value;
    }

    /**
     * Queues the wish, and polls. False if the deadline passes.
     *
     * @param \Closure(): bool $try
     * @param ?Hold $promoted Is not in the way.
     */
    public function wait(Hold $wish, float $deadline, \Closure $try, ?int $limit = null, ?Hold $promoted = null): bool
    {
        $table = $this->table();
        $blocks = $this->sleep === null || \Fiber::getCurrent() === null;
        $cannotRun = static fn(Hold $hold): bool => $hold !== $promoted && $hold->token === null && ($blocks || $hold->isOfThisFiber());
        if (!Table::admits(array_filter($table->rivals($wish->identity), $cannotRun), $wish->shared, $limit)) {
            throw self::deadlock($wish->name);
        }
        if (Hold::now() < $deadline && count($table->waiters[$wish->identity] ?? []) >= $this->settings->maxWaiters) {
            throw $this->timeout($wish->name, new QueueFullException('lock timeout.'));
        }
        $table->waiters[$wish->identity][spl_object_id($wish)] = $wish;
        try {
            return $this->poll($try, $deadline);
        } finally {
            unset($table->waiters[$wish->identity][spl_object_id($wish)]);
            $table->waiters = array_filter($table->waiters);
        }
    }

    /** @param \Closure(): bool $try Is called after each pause, until it succeeds or the deadline has passed. */
    public function poll(\Closure $try, float $deadline): bool
    {
        for ($pause = 0.0005; ($left = $deadline - Hold::now()) > 0; $pause = min(2 * $pause, 0.02)) {
            if ($this->sleep === null && class_exists('Revolt\EventLoop', false)) {
                throw new UnsupportedException('Without the slock extension, a wait would stop Revolt\'s event loop. Give the constructor a $sleep.');
            }
            $this->sleep === null ? usleep(max(1, (int) (min($pause, $left) * 1e6))) : ($this->sleep)(min($pause, $left));
            if ($try()) {
                return true;
            }
        }

        return false;
    }

    public function timeout(int|string $name, TimeoutException $timeout = new TimeoutException('lock timeout.')): TimeoutException
    {
        $timeout->mutex = $name;
        $timeout->holder = $this->table()->inspect($name, $this->settings->identity($name))['holders'][0] ?? null;

        return $timeout;
    }

    /** Fibers take turns. A caller that blocks the thread can't wait for theirs. */
    private function isNext(Hold $wish): bool
    {
        $queue = $this->table()->waiters[$wish->identity] ?? [];

        return $this->sleep === null || \Fiber::getCurrent() === null || $queue === [] || current($queue) === $wish;
    }

    private static function deadlock(int|string $name): DeadlockException
    {
        $deadlock = new DeadlockException('Detected deadlock.');
        [$deadlock->mutex, $deadlock->cycle] = [$name, [$name]];

        return $deadlock;
    }
}
