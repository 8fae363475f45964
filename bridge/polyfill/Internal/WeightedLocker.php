<?php

declare(strict_types=1);

namespace SLock\Internal;

/** @internal Loaded only where the extension is missing. Only Redis has weights. */
class WeightedLocker extends \SLock
{
    public function weighHolds(int $weight): bool
    {
        return false;
    }
}
