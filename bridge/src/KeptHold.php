<?php

declare(strict_types=1);

namespace SLock\Bridge;

/**
 * A hold that KeptLocks can keep. If the process ends first, the hold ends with it.
 *
 * @internal
 */
interface KeptHold
{
    /** Releases it. False if it was gone already. */
    public function end(): bool;
}
