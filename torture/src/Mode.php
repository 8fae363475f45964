<?php

declare(strict_types=1);

namespace SLock\Torture;

enum Mode: int
{
    /** The limit of the semaphore. */
    public const PLACES = 2;

    case Exclusive = 0;
    case Shared = 1;
    case Limited = 2;

    /** Exclusive, but nobody renews it. */
    case Detached = 3;

    public function isExclusive(): bool
    {
        return $this === self::Exclusive || $this === self::Detached;
    }
}
