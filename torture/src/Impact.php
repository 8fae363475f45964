<?php

declare(strict_types=1);

namespace SLock\Torture;

/** What a fault on the servers may do. */
enum Impact: int
{
    /** Calls may fail, but the servers keep every lock. */
    case Outage = 0;

    /** The servers may forget locks. */
    case Forgetting = 1;

    /** The remote workers are cut off for more than a lease. */
    case CutOff = 2;

    /** No call may fail and no hold may be lost. */
    case None = 3;

    /** The remote workers are cut off together with a master, which is replaced. */
    case Split = 4;

    public function forgets(): bool
    {
        return $this === self::Forgetting || $this === self::Split;
    }

    public function cutsOff(): bool
    {
        return $this === self::CutOff || $this === self::Split;
    }
}
