<?php

declare(strict_types=1);

namespace SLock\Bridge\Session;

use SLock\BackendException;
use SLock\LostException;

/**
 * Wraps a session handler, and holds each session's lock from before it is read until it is closed.
 *
 * PHP calls a handler in these orders. The calls in brackets are made only under session.use_strict_mode.
 *
 *     session_start          open, create_sid or [validateId, and create_sid if it fails], read, sometimes gc
 *     session_reset          open, [validateId], read, with no close before them
 *     session_write_close    write or updateTimestamp, close
 *     session_abort          close
 *     session_destroy        destroy, close
 *     session_regenerate_id  write or destroy, close, open, create_sid, [validateId], read
 *     session_create_id      create_sid, validateId
 */
final class LockingHandler implements \SessionHandlerInterface, \SessionIdInterface, \SessionUpdateTimestampHandlerInterface
{
    private readonly Storage $storage;

    /** @var array<string, SessionLock> By lock name. PHP needs one; an application that calls read() itself adds more. */
    private array $locks = [];

    /** The lock name of the id that create_sid() has just made. */
    private ?string $created = null;

    /** What validateId() could not throw, and read() will. */
    private ?\Throwable $postponed = null;

    /** PHP closes a handler even if open() returned false. */
    private bool $needsClose = false;

    /**
     * @param string|list<string>|null $dsn Default: slock.dsn. If that covers only this host, sessions in phpredis are locked on their
     *     Redis, and any others that are not in PHP's own files need this argument.
     * @param ?float $timeout Seconds to wait for a session. Default: slock.timeout.
     * @param ?string $prefix Default: slock.prefix.
     */
    public function __construct(
        private readonly \SessionHandlerInterface $handler,
        #[\SensitiveParameter]
        private readonly string|array|null $dsn = null,
        private readonly ?float $timeout = null,
        private readonly ?string $prefix = null,
    ) {
        $this->storage = new Storage($handler);
    }

    public function open(#[\SensitiveParameter] string $path, string $name): bool
    {
        $succeeded = $this->orClose(fn(): bool => $this->handler->open($path, $name));
        $this->needsClose = true;

        return $succeeded;
    }

    /**
     * @throws \SLock\TimeoutException If another request keeps the session for too long.
     * @throws BackendException
     */
    public function read(#[\SensitiveParameter] string $id): string|false
    {
        return $this->orClose(function () use ($id): string|false {
            if ($this->postponed !== null) {
                throw $this->postponed;
            }
            $this->lock($id);

            return $this->handler->read($id);
        });
    }

    /** @throws LostException Instead of writing over what another request may have written. */
    public function write(#[\SensitiveParameter] string $id, #[\SensitiveParameter] string $data): bool
    {
        return $this->orClose(function () use ($id, $data): bool {
            if (!$this->holds($id)) {
                throw SessionLock::notHeld(SessionLock::name($id));
            }

            return $this->handler->write($id, $data);
        });
    }

    /** The data is unchanged, so without the lock there is nothing to save. If the lock was lost, close() says so. */
    public function updateTimestamp(#[\SensitiveParameter] string $id, #[\SensitiveParameter] string $data): bool
    {
        return $this->orClose(fn(): bool => match (true) {
            !$this->holds($id) => true,
            method_exists($this->handler, 'updateTimestamp') => (bool) $this->handler->updateTimestamp($id, $data),
            default => $this->handler->write($id, $data),
        });
    }

    /** A logout must take effect even if the lock was lost, which close() then reports. */
    public function destroy(#[\SensitiveParameter] string $id): bool
    {
        return $this->orClose(function () use ($id): bool {
            $this->lock($id);

            return $this->handler->destroy($id);
        });
    }

    /** @throws LostException */
    public function close(): bool
    {
        [$locks, $needsClose] = [$this->locks, $this->needsClose];
        [$this->locks, $this->needsClose, $this->created, $this->postponed] = [[], false, null, null];
        try {
            // Some handlers commit only here, so the lock is released after it.
            return !$needsClose || $this->handler->close();
        } finally {
            foreach ($locks as $lock) {
                $lock->release();
            }
        }
    }

    public function gc(int $max_lifetime): int|false
    {
        // Handlers written before PHP 7.1 return true, which PHP counts as 1.
        $deleted = $this->handler->gc($max_lifetime);

        return $deleted === false ? false : (int) $deleted;
    }

    public function create_sid(): string
    {
        $id = (string) (method_exists($this->handler, 'create_sid') ? $this->handler->create_sid() : session_create_id());
        $this->created = SessionLock::name($id);

        return $id;
    }

    /** Takes the lock already, because handlers read the session here and keep the data for read(). */
    public function validateId(#[\SensitiveParameter] string $id): bool
    {
        $name = SessionLock::name($id);
        if ($name === $this->created && !isset($this->locks[$name])) {
            // PHP is looking for a collision. No other request knows this id, so it needs no lock yet.
            return method_exists($this->handler, 'validateId') && $this->handler->validateId($id);
        }
        try {
            return self::withoutArgumentsInTraces(function () use ($id, $name): bool {
                $isInUse = isset($this->locks[$name]);
                $this->lock($id);
                // Like PHP, this accepts any id for a handler that cannot tell.
                $isValid = method_exists($this->handler, 'validateId')
                    ? (bool) $this->handler->validateId($id)
                    : $isInUse || $this->storage->mayHave($id);
                if (!$isValid) {
                    unset($this->locks[$name]);
                }

                return $isValid;
            });
        } catch (\Throwable $failure) {
            // If this method throws, PHP goes on to create an id, and hides the exception behind an Error of its own.
            $this->postponed = $failure;

            return true;
        }
    }

    /** @return array<string, mixed> Without the DSN, which may hold a password. */
    public function __debugInfo(): array
    {
        return ['handler' => $this->handler::class, 'timeout' => $this->timeout, 'prefix' => $this->prefix, 'locks' => array_keys($this->locks)];
    }

    private function lock(#[\SensitiveParameter] string $id): void
    {
        $name = SessionLock::name($id);
        if (isset($this->locks[$name])) {
            return;
        }
        $derived = $this->dsn === null ? $this->storage->lockDsn() : null;
        try {
            $this->locks[$name] = new SessionLock($name, $this->dsn ?? $derived?->dsn, $this->timeout, $this->prefix);
        } catch (BackendException|\ValueError $error) {
            throw $derived?->explain($error) ?? $error;
        }
    }

    private function holds(#[\SensitiveParameter] string $id): bool
    {
        return ($this->locks[SessionLock::name($id)] ?? null)?->isHeld() ?? false;
    }

    /**
     * Closes the session if the step throws. PHP then takes the session for closed, but does not call close().
     *
     * @template T
     * @param \Closure(): T $step
     * @return T
     */
    private function orClose(\Closure $step): mixed
    {
        return self::withoutArgumentsInTraces(function () use ($step): mixed {
            try {
                return $step();
            } catch (\Throwable $failure) {
                try {
                    $this->close();
                } finally {
                    // PHP chains an exception from close(), such as the cause of a loss, to this one.
                    /** @mago-expect lint:no-unsafe-finally */
                    throw $failure;
                }
            }
        });
    }

    /**
     * Keeps the id out of logged stack traces. SensitiveParameter covers neither PHP 8.1 nor the wrapped handler.
     *
     * @template T
     * @param \Closure(): T $step
     * @return T
     */
    private static function withoutArgumentsInTraces(\Closure $step): mixed
    {
        // Some hosts disable ini_set().
        $before = function_exists('ini_set') ? ini_set('zend.exception_ignore_args', '1') : false;
        try {
            return $step();
        } finally {
            if ($before !== false) {
                ini_set('zend.exception_ignore_args', $before);
            }
        }
    }
}
