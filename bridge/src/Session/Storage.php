<?php

declare(strict_types=1);

namespace SLock\Bridge\Session;

use SLock\Bridge\DerivedDsn;
use SLock\Bridge\Extension;

/**
 * Where a handler keeps its sessions, as far as that can be seen.
 *
 * PHP's own SessionHandler passes its calls to a module, such as "files" or "redis". Registering a handler changes
 * session.save_handler to "user", and nothing then names that module. So session.save_path decides, when the session opens.
 *
 * @internal
 */
final class Storage
{
    /** Values of session.save_handler under which a session.save_path that is a folder can only mean files. */
    private const KNOWN_MODULES = ['files', 'user', 'redis', 'rediscluster', 'memcache', 'memcached'];

    /** session.save_handler when the LockingHandler was made. It settles only what the path leaves open. */
    private readonly string $earlierModule;

    public function __construct(
        private readonly \SessionHandlerInterface $handler,
    ) {
        $this->earlierModule = strtolower((string) ini_get('session.save_handler'));
    }

    /**
     * Where to lock if the application did not say. Sessions that several hosts share need locks that they share too.
     *
     * @return ?DerivedDsn Null stands for slock.dsn.
     * @throws \LogicException If hosts may share the sessions, and no back end is known that they share.
     */
    public function lockDsn(): ?DerivedDsn
    {
        Extension::assertLoaded();
        if (!in_array((new \SLock())->effectiveSettings()['backend'], ['shm', 'flock', 'memory'], true)) {
            return null;
        }
        $isOwn = $this->handler instanceof \SessionHandler;
        if ($isOwn && $this->isOnRedis()) {
            return self::redisDsn((string) session_save_path());
        }
        if (!$isOwn || $this->replacesModule()) {
            throw self::needsDsn('SLock cannot see where ' . get_debug_type($this->handler) . ' keeps the sessions');
        }

        return $this->isInFiles() ? null : throw self::needsDsn('The sessions are neither in files nor on a single Redis');
    }

    /** False if the session doesn't exist. SessionHandler has no validateId(), and without one strict mode would accept any id. */
    public function mayHave(#[\SensitiveParameter] string $id): bool
    {
        if (!$this->handler instanceof \SessionHandler) {
            return true;
        }
        if (!$this->isInFiles()) {
            return $this->hasData($id);
        }
        if (preg_match('/^[a-zA-Z0-9,-]{1,250}$/D', $id) !== 1) {
            return false;
        }
        // Only the file shows that an empty session exists, but open_basedir may hide it from scripts.
        if (@is_file(self::file($id)) || $this->hasData($id)) {
            return true;
        }
        // Reading has created the file.
        $this->handler->destroy($id);

        return false;
    }

    private static function needsDsn(string $reason): \LogicException
    {
        return new \LogicException(
            "{$reason}, and slock.dsn locks on this host only. "
            . "Give LockingHandler the DSN of a back end that all hosts share, or dsn: 'shm://' if there is only one host.",
        );
    }

    /** Whether a subclass of SessionHandler has methods of its own that could keep the sessions anywhere. */
    private function replacesModule(): bool
    {
        $isOverridden = fn(string $method): bool => (new \ReflectionMethod($this->handler, $method))->isUserDefined();

        return $isOverridden('open') || $isOverridden('read') || $isOverridden('write');
    }

    private function isInFiles(): bool
    {
        [, $folder] = self::depthAndFolder();
        if (!str_contains($folder, '://') && @is_dir($folder)) {
            return in_array($this->earlierModule, self::KNOWN_MODULES, true);
        }
        // open_basedir may hide the folder. A path that can be seen, and is no folder, is a server's socket.
        $isHidden = str_starts_with($folder, '/') && !@file_exists(explode('?', $folder)[0]);

        return $isHidden && in_array($this->earlierModule, ['files', 'user'], true);
    }

    private function isOnRedis(): bool
    {
        if (!extension_loaded('redis') || $this->isInFiles() || str_contains((string) session_save_path(), 'seed[')) {
            return false;
        }
        // Memcached's servers are written as those of Redis are.
        $mayBeMemcached = extension_loaded('memcache') || extension_loaded('memcached');

        return $this->earlierModule === 'redis' || !$mayBeMemcached && in_array($this->earlierModule, self::KNOWN_MODULES, true);
    }

    /** A read that fails counts as data, so that the session fails to start instead of being replaced by a new one. */
    private function hasData(#[\SensitiveParameter] string $id): bool
    {
        return $this->handler->read($id) !== '';
    }

    /** Each level of folders is named by one character of the id. */
    private static function file(#[\SensitiveParameter] string $id): string
    {
        [$depth, $folder] = self::depthAndFolder();
        $levels = chunk_split(substr($id, 0, $depth), 1, '/');

        return "{$folder}/{$levels}sess_{$id}";
    }

    /** @return array{int, string} From a session.save_path of the form "[DEPTH;[MODE;]]FOLDER". */
    private static function depthAndFolder(): array
    {
        $parts = explode(';', (string) session_save_path(), 3);
        $folder = array_pop($parts) ?: sys_get_temp_dir();

        return [(int) ($parts[0] ?? 0), $folder];
    }

    /** The first server of phpredis's session.save_path, without the options that concern only phpredis. */
    private static function redisDsn(#[\SensitiveParameter] string $savePath): DerivedDsn
    {
        $parts = [];
        preg_match('~^[\s,]*(?:([\w.]+)://)?([^\s,?]*)\??([^\s,]*)~', $savePath, $parts);
        /** @var array{string, string, string, string} $parts */
        [, $scheme, $server, $query] = $parts;
        $options = [];
        parse_str($query, $options);
        /** @var array{database?: string, auth?: string|array<string>, stream?: array<string, mixed>} $options */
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
            DerivedDsn::isTls($scheme) => 'rediss',
            default => 'redis',
        };
        $kept += $scheme === 'rediss' ? DerivedDsn::tlsOptions($options['stream'] ?? []) : [];
        $origin = 'SLock takes its settings from session.save_path, openssl.cafile and openssl.capath, unless LockingHandler is given a DSN.';

        return new DerivedDsn("{$scheme}://{$server}", $kept, 'stream[%s]', $origin);
    }
}
