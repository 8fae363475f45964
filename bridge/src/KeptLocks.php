<?php

declare(strict_types=1);

namespace SLock\Bridge;

/**
 * The locks that an application released inside database transactions. Each is kept until all of those have ended, so that
 * its next holder reads what was written under it.
 *
 * A task is a fiber or a coroutine, or 0 for the code outside of them. Each may have a connection of its own.
 *
 * @internal
 * @phpstan-type Task object|int
 * @phpstan-type Kept array{id: string, hold: KeptHold, until: array<int, Task>, takers: list<Task>}
 */
final class KeptLocks
{
    /** @var array<int, Task> The task that began each open transaction, by its connection's object id. */
    private array $open = [];

    /** @var array<int, Kept> */
    private array $kept = [];

    public function began(object $connection): void
    {
        $this->open += [spl_object_id($connection) => self::task()];
    }

    /** The connection's outermost transaction was committed or rolled back. */
    public function ended(object $connection): void
    {
        $id = spl_object_id($connection);
        unset($this->open[$id]);
        $due = [];
        foreach ($this->kept as $key => $lock) {
            unset($this->kept[$key]['until'][$id]);
            if ($this->kept[$key]['until'] === []) {
                $due[] = $lock['hold'];
                unset($this->kept[$key]);
            }
        }
        // A release may yield to another fiber, so the list is settled first.
        array_map(self::release(...), $due);
    }

    public function inTransaction(): bool
    {
        return $this->open !== [];
    }

    /** Keeps the hold until this task's transactions have ended. A task that began none may be working in any that is open. */
    public function keep(string $place, string $name, KeptHold $hold): void
    {
        $task = self::task();
        $hasBegun = in_array($task, $this->open, true);
        $until = array_filter($this->open, static fn(object|int $beginner): bool => !$hasBegun || $beginner === $task || $beginner === 0);
        // Of two read locks on one name, one is enough.
        $earlier = $this->remove($place, $name);
        $this->kept[] = [
            'id' => "{$place}:{$name}",
            'hold' => $hold,
            'until' => $until + ($earlier['until'] ?? []),
            'takers' => $hasBegun ? [$task] : [$task, ...$until],
        ];
        ($earlier['hold'] ?? null)?->end();
    }

    /** For a task that wants the lock again, and sees what was written under it. The hold may have been lost since. */
    public function takeBack(string $place, string $name): ?KeptHold
    {
        return $this->remove($place, $name)['hold'] ?? null;
    }

    /** @return ?Kept */
    private function remove(string $place, string $name): ?array
    {
        $task = self::task();
        foreach ($this->kept as $key => $lock) {
            if ($lock['id'] === "{$place}:{$name}" && in_array($task, $lock['takers'], true)) {
                unset($this->kept[$key]);

                return $lock;
            }
        }

        return null;
    }

    /** @mago-expect analysis:non-existent-function(2) Both extensions are optional. */
    private static function task(): object|int
    {
        foreach (['swoole' => 'Swoole\Coroutine::getCid', 'openswoole' => 'OpenSwoole\Coroutine::getCid'] as $extension => $getId) {
            $id = extension_loaded($extension) && is_callable($getId) ? (int) $getId() : 0;
            if ($id > 0) {
                return $id;
            }
        }
        $fiber = \Fiber::getCurrent();

        return $fiber === null ? 0 : \WeakReference::create($fiber);
    }

    /** Never throws, or the application would take a transaction that was committed for one that failed. */
    private static function release(KeptHold $hold): void
    {
        try {
            if (!$hold->end()) {
                error_log('SLock: a lock that was released inside a transaction was lost before that transaction ended.');
            }
        } catch (\SLock\Exception $error) {
            error_log("SLock: a lock could not be released at the end of a transaction: {$error->getMessage()}");
        }
    }
}
