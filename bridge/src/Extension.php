<?php

declare(strict_types=1);

namespace SLock\Bridge;

use SLock\Internal\WeightedLocker;

/**
 * What the bridges know of the extension. The package installs without it, so each bridge checks for it before it first locks.
 *
 * @internal
 */
final class Extension
{
    /** The leases that the extension accepts, in seconds. */
    public const SHORTEST_LEASE = 0.001;
    public const LONGEST_LEASE = 365 * 86_400.0;

    /** @throws \LogicException Not an SLock\Exception, which the caller might take for a busy lock or an outage. */
    public static function assertLoaded(): void
    {
        // This class came with the first version that has all that the bridges use.
        if (class_exists(WeightedLocker::class, false)) {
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
