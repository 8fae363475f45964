<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

/** Running processes that lock in one place. A long DSN or prefix is cut short. */
final class Group
{
    /**
     * @param bool $shared Whether their locks are the examined process's too.
     * @param list<int> $pids
     * @param list<string> $pools The FPM pools among them.
     */
    public function __construct(
        public readonly string $dsn,
        public readonly string $prefix,
        public readonly bool $shared,
        public readonly array $pids,
        public readonly array $pools,
    ) {}

    public function __toString(): string
    {
        $count = count($this->pids);
        $pids = 'pid ' . implode(', ', array_slice($this->pids, 0, 3)) . ($count > 3 ? ', ...' : '');
        $who = implode('; ', [...array_map(static fn(string $pool): string => "FPM pool {$pool}", $this->pools), $pids]);
        $where = $this->shared ? 'there too' : "on {$this->dsn} with the prefix \"{$this->prefix}\"";

        return $count === 1 ? "1 process ({$who}) locks {$where}." : "{$count} processes ({$who}) lock {$where}.";
    }
}
