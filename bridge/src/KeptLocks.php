<?php

declare(strict_types=1);

namespace SLock\Bridge;

/**
 * The locks that an application released inside database transactions. Each is kept until all of those have ended, so that
 * its next holder reads what was written under it.
 *
 * @internal
 */
final class KeptLocks
{
    /** @var array<int, true> The connections that are in a transaction, by object id. */
    private array $open = [];

    /** @var array<string, array{hold: KeptHold, until: array<int, true>}> By place and name. */
    private array $kept = [];

    public function began(object $connection): void
    {
        $this->open[spl_object_id($connection)] = true;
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

    /** Keeps the hold until the transactions that are open now have ended. */
    public function keep(string $place, string $name, KeptHold $hold): void
    {
        // Of two read locks on one name, one is enough.
        $earlier = $this->takeBack($place, $name);
        $this->kept["{$place}:{$name}"] = ['hold' => $hold, 'until' => $this->open];
        $earlier?->end();
    }

    /** For the process that released the lock and wants it again. The hold may have been lost since. */
    public function takeBack(string $place, string $name): ?KeptHold
    {
        $hold = $this->kept["{$place}:{$name}"]['hold'] ?? null;
        unset($this->kept["{$place}:{$name}"]);

        return $hold;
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
