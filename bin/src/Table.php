<?php

declare(strict_types=1);

namespace SLock\Command;

/** The file of a table in shared memory. The extension creates it at the first look, which only `slock run` may cause. */
final class Table
{
    /** Null on other back ends. */
    private readonly ?string $path;

    public function __construct(\SLock $locker)
    {
        $this->path = self::pathOf($locker);
    }

    /** Throws if the DSN is likely to be misspelt: it is not a default, and has neither a table nor statistics. */
    public function check(): void
    {
        $path = $this->path;
        if ($path === null || file_exists($path) || file_exists("{$path}+stats")) {
            return;
        }
        if ($path !== self::pathOf(new \SLock('shm://')) && $path !== self::pathOf(new \SLock())) {
            throw new Failure("There is no lock table at {$path} that this user can see. Check the DSN. The first lock creates the table.", Failure::UNAVAILABLE);
        }
    }

    /** Whether nothing has locked in it yet. If its folder can't be searched, the extension is left to say so. */
    public function isUnused(): bool
    {
        return $this->path !== null && !file_exists($this->path) && file_exists(dirname($this->path) . '/.');
    }

    private static function pathOf(\SLock $locker): ?string
    {
        return $locker->effectiveSettings()['table'] ?? null;
    }
}
