<?php

declare(strict_types=1);

namespace SLock\Bridge\Session;

use SLock\Bridge\Extension;
use SLock\LostException;

/**
 * The hold on one session. It ends at release(), or with this object.
 *
 * A session belongs to the whole request, but a hold to the fiber that took it. So each hold has an SLock object of its
 * own, whose destructor ends the hold from any fiber.
 *
 * @internal
 */
final class SessionLock
{
    private readonly \SLock $locker;

    /** @var ?\WeakReference<\Fiber> The fiber that took the lock; null outside fibers. */
    private readonly ?\WeakReference $fiber;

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
        $this->fiber = self::currentFiber();
        $this->locker = new \SLock($dsn, $timeout, prefix: $prefix);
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
        if ($this->locker->holds($this->name)) {
            return true;
        }
        if (self::currentFiber() === $this->fiber) {
            return false;
        }
        // holds() answers only for the calling fiber. flock gives no host, because it knows only this host's pids.
        $holder = $this->locker->inspect($this->name)['holders'][0] ?? null;

        return $holder !== null && $holder['pid'] === getmypid() && in_array($holder['host'], [null, gethostname()], true);
    }

    /**
     * In another fiber this does nothing, and the hold ends when the caller drops this object.
     *
     * @throws LostException
     */
    public function release(): void
    {
        $this->locker->release($this->name);
    }

    /** @return ?\WeakReference<\Fiber> The same object for the same fiber. */
    private static function currentFiber(): ?\WeakReference
    {
        $fiber = \Fiber::getCurrent();

        return $fiber === null ? null : \WeakReference::create($fiber);
    }
}
