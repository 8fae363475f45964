<?php

declare(strict_types=1);

namespace SLock\Bridge;

use SLock\Internal\WeightedLocker;
use SLock\Plain\Settings;

/**
 * What the bridges know of the extension. Each checks its version before it first locks. Without it, they use the class in polyfill/.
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
        if (extension_loaded('slock') && !class_exists(WeightedLocker::class, false)) {
            $found = 'this PHP (' . PHP_SAPI . ') has version ' . (string) phpversion('slock') . ' of the slock extension';

            throw new \LogicException("slock/bridge cannot lock, because {$found}, which is older than the package. Upgrade the extension.");
        }
    }

    /** Where `new SLock()` locks. */
    public static function defaultDsn(): string
    {
        return extension_loaded('slock') ? (string) ini_get('slock.dsn') : Settings::defaultDsn();
    }
}
