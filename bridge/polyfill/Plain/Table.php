<?php

declare(strict_types=1);

namespace SLock\Plain;

/**
 * This process's holds and waiters, in memory:// or in one folder. A lost hold stays until its owner has been told.
 *
 * @internal
 * @phpstan-import-type Lock from \SLock
 */
final class Table
{
    /** @var array<string, self> */
    private static array $tables = [];
    private static int|false $pid = false;

    /** @var array<array-key, array<int, Hold>> By identity, in the order of arrival. */
    public array $waiters = [];

    /** @var array<array-key, array<int, Hold>> By identity. */
    private array $holds = [];
    private int $lastFence = 0;

    private function __construct(private readonly ?string $folder) {}

    /** @return array<string, self> A forked child starts with none, and closes its copies of the files without unlocking them. */
    public static function all(): array
    {
        if (self::$pid !== getmypid()) {
            [self::$pid, self::$tables] = [getmypid(), []];
        }

        return self::$tables;
    }

    public static function of(?string $folder): self
    {
        return self::all()[(string) $folder] ?? (self::$tables[(string) $folder] = new self($folder));
    }

    /** @param array<Hold> $holds */
    public static function admits(array $holds, bool $shared, ?int $limit): bool
    {
        return $holds === [] || $shared && count($holds) < ($limit ?? INF) && !in_array(false, array_column($holds, 'shared'), true);
    }

    /** @return list<Hold> On that identity, or on all. */
    public function holds(?string $identity = null): array
    {
        return array_values($identity === null ? array_merge(...array_values($this->holds)) : $this->holds[$identity] ?? []);
    }

    /** @return list<Hold> */
    public function standing(?string $identity = null): array
    {
        return array_values(array_filter($this->holds($identity), static fn(Hold $hold): bool => $hold->stands()));
    }

    /** @return list<Hold> Those that a new hold of this process has to reckon with. */
    public function rivals(string $identity): array
    {
        return array_values(array_filter($this->standing($identity), static fn(Hold $hold): bool => !$hold->isAbandoned()));
    }

    public function nextFence(): int
    {
        return $this->lastFence = max($this->lastFence + 1, (int) (microtime(true) * 1e6));
    }

    public function has(Hold $hold): bool
    {
        return isset($this->holds[$hold->identity][spl_object_id($hold)]);
    }

    public function tryAdd(Hold $hold, ?int $limit): bool
    {
        if (!self::admits($this->rivals($hold->identity), $hold->shared, $limit)) {
            return false;
        }
        foreach ($this->holds($hold->identity) as $other) {
            if ($other->isAbandoned() && $other->stands() && ($hold->shared || !$other->shared)) {
                $hold->file = $other->file;
            } elseif ($other->isAbandoned() || $other->token !== null && !$other->stands()) {
                $this->remove($other);
            }
        }
        if ($this->folder !== null && ($hold->file ??= LockFile::tryLock($this->folder, $hold->identity, $hold->shared)) === null) {
            return false;
        }
        $this->add($hold);

        return true;
    }

    public function add(Hold $hold): void
    {
        $this->holds[$hold->identity][spl_object_id($hold)] = $hold;
    }

    /** False if it had been lost. */
    public function remove(Hold $hold): bool
    {
        $stood = $hold->stands();
        unset($this->holds[$hold->identity][spl_object_id($hold)]);
        if (!in_array($hold->file, array_column($this->holds($hold->identity), 'file'), true)) {
            $hold->file?->unlock();
        }
        if ($this->holds($hold->identity) === []) {
            unset($this->holds[$hold->identity]);
        }

        return $stood;
    }

    /** @param \Closure(Hold): bool $isChosen Removes those holds that aren't detached, and logs the lost ones. */
    public function clean(\Closure $isChosen): void
    {
        foreach ($this->holds() as $hold) {
            if ($hold->token === null && $isChosen($hold) && !$this->remove($hold)) {
                error_log("SLock: {$hold->loss()->getMessage()}");
            }
        }
    }

    /** @return Lock|null */
    public function inspect(int|string $name, string $identity): ?array
    {
        $describe = static fn(Hold $hold): array => $hold->describe();
        $holds = $this->standing($identity);
        [$holders, $shared] = [array_map($describe, $holds), self::admits($holds, true, null)];
        if ($holds === []) {
            clearstatcache();
            if ($this->folder === null || !file_exists(LockFile::path($this->folder, $identity)) || $this->isFree($identity, false)) {
                return null;
            }
            $holders = [['pid' => null, 'host' => null, 'script' => null, 'trace' => null, 'age' => null, 'remaining' => INF]];
            $shared = $this->isFree($identity, true);
        }
        $waiters = array_map($describe, array_values($this->waiters[$identity] ?? []));

        return ['mutex' => $name, 'mode' => $shared ? 'shared' : 'exclusive', 'holders' => $holders, 'waiters' => $waiters];
    }

    private function isFree(string $identity, bool $shared): bool
    {
        $file = LockFile::tryLock((string) $this->folder, $identity, $shared);
        $file?->unlock();

        return $file !== null;
    }
}
