<?php

declare(strict_types=1);

namespace SLock\Plain;

use SLock\BackendException;

/**
 * A locked file, named and removed as the extension does it. PHP closes it when the request ends, however that happens.
 *
 * @internal
 */
final class LockFile
{
    /** @param resource $stream */
    private function __construct(
        private readonly mixed $stream,
        private readonly string $path,
    ) {}

    /** Null if it is busy. */
    public static function tryLock(string $folder, string $identity, bool $shared): ?self
    {
        $path = self::path($folder, $identity);
        do {
            $file = new self(self::open($path), $path);
            $isBusy = 0;
            if (!flock($file->stream, ($shared ? LOCK_SH : LOCK_EX) | LOCK_NB, $isBusy)) {
                return $isBusy === 1 ? null : throw new BackendException("The lock file {$path} can't be locked. Name a folder on a file system with locks in the DSN.");
            }
        } while (!$file->isAtItsPath());

        return $file;
    }

    /** Other systems ignore case in file names or forbid some of them, so every name is hashed there. */
    public static function path(string $folder, string $identity): string
    {
        $isPlain = PHP_OS_FAMILY === 'Linux' && preg_match('/^(?!\.\.?$)[A-Za-z0-9_.:@+=,-]{1,200}$/D', $identity) === 1;

        return "{$folder}/" . ($isPlain ? $identity : Settings::MARKER . substr(bin2hex(Blake3::hash($identity)), 0, 48));
    }

    /** If not, others lock another file. */
    public function isAtItsPath(): bool
    {
        clearstatcache();

        return @fileinode($this->path) === ((fstat($this->stream) ?: [])['ino'] ?? null);
    }

    /** Only SLock opens a hashed file, so its last holder removes it. Windows would refuse to open it again for a while. */
    public function unlock(): void
    {
        $isRemovable = PHP_OS_FAMILY !== 'Windows' && str_starts_with(basename($this->path), Settings::MARKER);
        if ($isRemovable && flock($this->stream, LOCK_EX | LOCK_NB) && $this->isAtItsPath() && self::isLocal(dirname($this->path))) {
            @unlink($this->path);
        }
        flock($this->stream, LOCK_UN);
    }

    /** On a network file system, another host may go on finding a file after it was removed. In doubt, the file stays. */
    private static function isLocal(string $folder): bool
    {
        /** @var array<string, bool> $known */
        static $known = [];
        if (PHP_OS_FAMILY !== 'Linux') {
            return $folder === '/tmp' || str_starts_with($folder, '/tmp/');
        }
        if (!isset($known[$folder])) {
            $mounts = (string) @file_get_contents('/proc/self/mountinfo');
            $device = (stat($folder) ?: [])['dev'] ?? 0;
            $minor = ($device & 0xFF) | (($device >> 12) & 0xFFFFFF00);
            $known[$folder] = $mounts !== '' && preg_match("~^\\d+ \\d+ 0:{$minor} .* - (nfs|cifs|smb)~m", $mounts) === 0;
        }

        return $known[$folder];
    }

    /** @return resource */
    private static function open(string $path): mixed
    {
        $problem = 'it is a symbolic link';
        set_error_handler(static function (int $_, string $warning) use (&$problem): bool {
            $problem = $warning;

            return true;
        });
        try {
            clearstatcache();
            if (!is_dir(dirname($path))) {
                mkdir(dirname($path), recursive: true);
            }
            // Reading is enough for another user's file. "e" keeps the lock from spawned programs.
            $stream = is_link($path) ? false : (fopen($path, 'c+e') ?: (file_exists($path) ? fopen($path, 'ren') : false));
        } finally {
            restore_error_handler();
        }

        return $stream ?: throw new BackendException("The lock file {$path} can't be used: {$problem}. The DSN must name a folder where this user can read and create files.");
    }
}
