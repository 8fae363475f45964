<?php

declare(strict_types=1);

namespace SLock\Bridge;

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
        if (!extension_loaded('slock')) {
            throw new \LogicException(
                'slock/bridge cannot lock, because this PHP ('
                . PHP_SAPI
                . ') has not loaded the slock extension. Install it and add "extension=slock" to php.ini, or configure other locks on this machine.',
            );
        }
    }
}
