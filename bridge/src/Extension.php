<?php

declare(strict_types=1);

namespace SLock\Bridge;

use SLock\Locker;

/**
 * The package installs without the extension, so each bridge checks for it before it first locks.
 *
 * @internal
 */
final class Extension
{
    /** @throws \LogicException Not an SLock\Exception, which the caller might take for a busy lock or an outage. */
    public static function assertLoaded(): void
    {
        // The interface came with the first version that has all that the bridges use.
        if (is_subclass_of(\SLock::class, Locker::class)) {
            return;
        }
        $php = 'this PHP (' . PHP_SAPI . ')';
        $version = phpversion('slock');
        $problem = $version === false
            ? "{$php} has not loaded the slock extension. Install it and add \"extension=slock\" to php.ini, or configure other locks on this machine."
            : "{$php} has version {$version} of the slock extension, which is older than the package. Upgrade the extension.";

        throw new \LogicException("slock/bridge cannot lock, because {$problem}");
    }
}
