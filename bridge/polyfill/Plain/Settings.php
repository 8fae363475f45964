<?php

declare(strict_types=1);

namespace SLock\Plain;

use SLock\UnsupportedException;

/**
 * What the constructor's arguments and php.ini come to.
 *
 * @internal
 */
final class Settings
{
    public const MARKER = '__slock__';
    public const INSTALL = 'Install the extension (`pie install slock/slock`, on Linux) and add "extension=slock" to php.ini';

    /** Null for memory://. */
    public readonly ?string $folder;
    public readonly string $prefix;
    public readonly float $timeout;
    public readonly float $ttl;
    public readonly float $maxHold;
    public readonly float $maxWaiters;

    /** @param string|list<string>|null $dsn */
    public function __construct(
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?float $timeout = null,
        ?float $ttl = null,
        public readonly bool $renew = true,
        ?string $prefix = null,
        ?float $maxHold = null,
        ?int $maxWaiters = null,
    ) {
        $dsn ??= self::defaultDsn();
        $dsn = trim(is_array($dsn) ? implode(' ', $dsn) : $dsn);
        $this->folder = self::folderOf($dsn);
        $this->prefix = $prefix ?? self::ini('prefix') ?? (stripos($dsn, 'flock') === 0 ? '' : 'sl:');
        $this->timeout = self::checkTimeout($timeout ?? self::number('timeout') ?? 6.0);
        $this->ttl = self::checkLease($ttl ?? self::number('ttl') ?? 5.0);
        $maxHold ??= self::number('max_hold') ?? INF;
        $this->maxHold = $maxHold === INF ? INF : self::checkLease($maxHold, '$maxHold');
        $this->maxWaiters = $maxWaiters ?? self::number('max_waiters') ?? INF;
        if ($this->maxWaiters < 0 || strlen($this->prefix) > 4096) {
            throw new \ValueError($this->maxWaiters < 0 ? '$maxWaiters must be 0 or more' : '$prefix must be at most 4096 bytes');
        }
        if (!$renew || $this->maxHold < INF || $this->maxWaiters < INF) {
            $this->requireMemory('renew: false, maxHold or maxWaiters');
        }
    }

    /** PHP keeps the php.ini settings of an extension that it has not loaded, though not for ini_get(). */
    public static function ini(string $name): ?string
    {
        $value = get_cfg_var("slock.{$name}");

        return is_string($value) ? $value : null;
    }

    public static function defaultDsn(): string
    {
        $configured = self::ini('dsn');
        $variable = (string) ($_ENV['SLOCK_DSN'] ?? $_SERVER['SLOCK_DSN'] ?? getenv('SLOCK_DSN'));
        if ($configured !== null || $variable === '') {
            return $configured ?? 'shm://';
        }
        if (PHP_OS_FAMILY === 'Linux' && self::folderOf(trim($variable)) !== null && !self::wasStartedWith("SLOCK_DSN={$variable}")) {
            throw new \LogicException(
                'SLOCK_DSN names lock files, but was set after PHP started, so a PHP with the slock extension may lock elsewhere. Pass the DSN to the constructor, or set slock.dsn in php.ini.',
            );
        }

        return $variable;
    }

    public static function checkTimeout(float $seconds): float
    {
        return $seconds >= 0 ? $seconds : throw new \ValueError('$timeout must be 0 or more seconds, or INF');
    }

    public static function checkLease(float $seconds, string $argument = '$ttl'): float
    {
        return $seconds >= 0.001 && $seconds <= (366 * 86_400) ? $seconds : throw new \ValueError("{$argument} must be from 0.001 seconds to a year");
    }

    public function requireMemory(string $feature): void
    {
        if ($this->folder !== null) {
            throw new UnsupportedException("Lock files don't support {$feature}. memory:// does, and so do shm and Redis with the slock extension.");
        }
    }

    public function identity(mixed $name): string
    {
        if (!is_int($name) && !is_string($name)) {
            throw new \TypeError('A name must be of type string|int, ' . get_debug_type($name) . ' given');
        }
        if ($name === '' || strlen((string) $name) > 4096 || str_contains($this->prefix . $name, self::MARKER)) {
            throw new \ValueError('A name must be 1 to 4096 bytes, and with its prefix must not contain ' . self::MARKER);
        }

        return $this->prefix . $name;
    }

    private static function number(string $name): ?float
    {
        $text = trim(self::ini($name) ?? '');

        return match (true) {
            $text === '' => null,
            strtoupper($text) === 'INF' => INF,
            is_numeric($text) => (float) $text,
            default => throw new \ValueError("Without the slock extension, slock.{$name} must be a plain number, such as 2.5"),
        };
    }

    /** @throws \LogicException Not an SLock\Exception, which the caller might take for a busy lock or an outage. */
    private static function folderOf(#[\SensitiveParameter] string $dsn): ?string
    {
        $parts = [];
        $temporary = PHP_OS_FAMILY === 'Windows' ? (string) getenv('ProgramData') . '/slock' : '/tmp';

        return match (true) {
            strlen(decbin(-1)) < 64 => throw new \LogicException('SLock needs a 64-bit PHP.'),
            preg_match('~^(memory:///?|in-memory)$~i', $dsn) === 1 => null,
            preg_match('~^flock:///?([a-z]:[/\\\\][^?#]*)$~i', $dsn, $parts) === 1 && PHP_OS_FAMILY === 'Windows',
            preg_match('~^flock://(/+[^/?#][^?#]*)$~i', $dsn, $parts) === 1,
                => rtrim(rawurldecode($parts[1]), '/'),
            strtolower($dsn) === 'flock' && !self::hasPrivateTmp() => $temporary,
            preg_match('~^(flock|memory)\b~i', $dsn) === 1 => throw new \ValueError('The DSN must be memory://, or flock:///DIR with a folder that all processes share'),
            // The extension exists only for Linux, so elsewhere no process can be using shared memory.
            PHP_OS_FAMILY !== 'Linux' && preg_match('~^shm://([\w.-]*)/?$~i', $dsn, $parts) === 1 => "{$temporary}/slock-shm-{$parts[1]}_",
            default => throw new \LogicException(
                'SLock cannot lock on the back end that the DSN names, or by default in shared memory, because this PHP (' . PHP_SAPI . ') has not loaded the slock extension. ' . self::INSTALL
                . ', or choose memory:// or flock:///DIR, which work without it.',
            ),
        };
    }

    private static function wasStartedWith(string $variable): bool
    {
        return in_array($variable, explode("\0", (string) @file_get_contents('/proc/self/environ')), true);
    }

    private static function hasPrivateTmp(): bool
    {
        return PHP_OS_FAMILY === 'Linux' && preg_match('~/systemd-private-\S+ /tmp ~', (string) @file_get_contents('/proc/self/mountinfo')) === 1;
    }
}
