<?php

declare(strict_types=1);

namespace SLock\Bridge\Session;

use SLock\Bridge\Extension;
use SLock\LostException;

/**
 * The hold on one session. It ends at release(), or with this object.
 *
 * @internal
 */
final class SessionLock
{
    private readonly \SLock $locker;

    /**
     * Waits for the lock.
     *
     * @param string|list<string>|null $dsn
     */
    public function __construct(
        private readonly string $name,
        #[\SensitiveParameter]
        string|array|null $dsn,
        ?float $timeout,
        ?string $prefix,
    ) {
        Extension::assertLoaded();
        $this->locker = new \SLock($dsn, $timeout, prefix: $prefix);
        // A session belongs to the whole request.
        $this->locker->allowOtherFibers();
        $this->locker->lock($name);
    }

    /**
     * Lock names are listed and logged, and whoever knows a session id can use the session. So the name is a hash.
     * The slash makes the flock back end remove the lock's file on release.
     */
    public static function name(#[\SensitiveParameter] string $id): string
    {
        return 'session/' . substr(hash('sha256', $id), 0, 32);
    }

    public static function notHeld(string $name): LostException
    {
        $lost = new LostException(
            "The session was not written, because this request does not hold its lock \"{$name}\", and another may have changed it. "
            . 'The lock was lost, was released by SLock::releaseAll(), or belongs to the parent of this forked process.',
        );
        $lost->mutex = $name;

        return $lost;
    }

    /** Asks the back end. */
    public function isHeld(): bool
    {
        return $this->locker->holds($this->name);
    }

    /** @throws LostException */
    public function release(): void
    {
        $this->locker->release($this->name);
    }
}
