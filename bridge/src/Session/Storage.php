<?php

declare(strict_types=1);

namespace SLock\Bridge\Session;

use SLock\Bridge\Extension;

/**
 * The module, such as "files" or "redis", to which PHP's own SessionHandler passes its calls.
 *
 * @internal
 */
final class SaveModule
{
    /** Modules that keep sessions on servers, from whose session.save_path no DSN is derived. */
    private const OTHER_SERVERS = ['rediscluster', 'memcache', 'memcached'];

    private readonly string $name;

    /** Must run before session_set_save_handler(), which changes the setting to "user". */
    public function __construct()
    {
        $this->name = strtolower((string) ini_get('session.save_handler'));
    }

    /**
     * Where to lock if the application did not say. Sessions that several hosts share need locks that they share too.
     *
     * @return ?string Null stands for slock.dsn.
     */
    public function lockDsn(): ?string
    {
        Extension::assertLoaded();
        if (!in_array((new \SLock())->effectiveSettings()['backend'], ['shm', 'flock', 'memory'], true)) {
            return null;
        }
        if ($this->name === 'files' && str_contains((string) session_save_path(), '://')) {
            throw new \LogicException(
                'session.save_path names a server, but session.save_handler was "files" when the LockingHandler was made. '
                . 'Make it after both are set, or give it a DSN.',
            );
        }
        if (in_array($this->name, self::OTHER_SERVERS, true)) {
            throw new \LogicException(
                "The sessions are kept by \"{$this->name}\", but slock.dsn locks on this host only. "
                . "Give LockingHandler the DSN of a back end that all hosts share, or dsn: 'shm://' if there is only one host.",
            );
        }

        return $this->name === 'redis' ? self::redisDsn((string) session_save_path()) : null;
    }

    /** Whether the session exists. SessionHandler has no validateId(), and without one strict mode would accept any id. */
    public function has(#[\SensitiveParameter] string $id, \SessionHandlerInterface $handler): bool
    {
        if ($this->name !== 'files') {
            return self::hasData($id, $handler);
        }
        if (preg_match('/^[a-zA-Z0-9,-]{1,250}$/D', $id) !== 1) {
            return false;
        }
        // Only the file shows that an empty session exists, but open_basedir may hide it from scripts.
        if (@is_file(self::file($id, (string) session_save_path())) || self::hasData($id, $handler)) {
            return true;
        }
        // Reading has created the file.
        $handler->destroy($id);

        return false;
    }

    /** A read that fails counts as data, so that the session fails to start instead of being replaced by a new one. */
    private static function hasData(#[\SensitiveParameter] string $id, \SessionHandlerInterface $handler): bool
    {
        return $handler->read($id) !== '';
    }

    /** @param string $savePath "[DEPTH;[MODE;]]FOLDER". Each level of folders is named by one character of the id. */
    private static function file(#[\SensitiveParameter] string $id, string $savePath): string
    {
        $parts = explode(';', $savePath, 3);
        $folder = array_pop($parts) ?: sys_get_temp_dir();
        $levels = chunk_split(substr($id, 0, (int) ($parts[0] ?? 0)), 1, '/');

        return "{$folder}/{$levels}sess_{$id}";
    }

    /** The first server of phpredis's session.save_path, without the options that concern only phpredis. */
    private static function redisDsn(#[\SensitiveParameter] string $savePath): string
    {
        $parts = [];
        preg_match('~^[\s,]*(?:(\w+)://)?([^\s,?]*)\??([^\s,]*)~', $savePath, $parts);
        /** @var array{string, string, string, string} $parts */
        [, $scheme, $server, $query] = $parts;
        $options = [];
        parse_str($query, $options);
        /** @var array{database?: string, auth?: string|array<string>, stream?: array<string, string>} $options */
        $auth = $options['auth'] ?? [];
        // It is a password, a list of the password or of the user and the password, or has the keys "user" and "pass".
        $auth = is_array($auth) ? $auth : ['pass' => $auth];
        $kept = [
            'db' => $options['database'] ?? '',
            'user' => $auth['user'] ?? (isset($auth[1]) ? $auth[0] : ''),
            'password' => $auth['pass'] ?? $auth[1] ?? $auth[0] ?? '',
        ];
        $scheme = match (true) {
            str_starts_with($server, '/') => 'redis+unix',
            in_array($scheme, ['tls', 'ssl'], true) => 'rediss',
            default => 'redis',
        };
        if ($scheme === 'rediss') {
            $tls = $options['stream'] ?? [];
            $kept += ['ca' => $tls['cafile'] ?? (string) ini_get('openssl.cafile'), 'cert' => $tls['local_cert'] ?? '', 'key' => $tls['local_pk'] ?? ''];
        }

        return rtrim("{$scheme}://{$server}?" . http_build_query(array_diff($kept, ['']), '', '&', PHP_QUERY_RFC3986), '?');
    }
}
