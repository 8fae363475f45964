<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\LostException;

/** A lock with a planted defect, which the checker has to find. */
final class BrokenLock extends \SLock
{
    private ?Defect $defect = null;

    public function with(Defect $defect): self
    {
        $this->defect = $defect;

        return $this;
    }

    /** Overlap: now and then takes the name from its holder. */
    public function lock(int|string $mutex, ?float $timeout = null): int|string
    {
        if ($this->defect === Defect::Overlap && mt_rand(1, 20) === 1) {
            $this->forceRelease($mutex);
        }

        return parent::lock($mutex, $timeout);
    }

    /** Fence: now and then reads a clock that is a second behind. */
    public function fence(int|string $mutex): int
    {
        return parent::fence($mutex) - ($this->defect === Defect::Fence && mt_rand(1, 100) === 1 ? 1_000_000 : 0);
    }

    /** Silence: keeps a loss to itself. Leak: now and then leaves the name taken. */
    public function release(int|string|false|null $mutex): bool
    {
        if ($this->defect === Defect::Leak && is_string($mutex) && mt_rand(1, 100) === 1 && $this->holds($mutex)) {
            return $this->detach($mutex, 3600) !== '';
        }
        try {
            return parent::release($mutex);
        } catch (LostException $lost) {
            return $this->defect === Defect::Silence ? true : throw $lost;
        }
    }
}
