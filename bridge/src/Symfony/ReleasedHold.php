<?php

declare(strict_types=1);

namespace SLock\Bridge\Symfony;

use SLock\Bridge\KeptHold;
use SLock\LostException;

/**
 * A hold whose Key released it inside a transaction.
 *
 * @internal
 */
final class ReleasedHold implements KeptHold
{
    public function __construct(
        public readonly \SLock $locker,
        private readonly string $name,
        public readonly bool $shared,
    ) {}

    public function end(): bool
    {
        try {
            return $this->locker->release($this->name);
        } catch (LostException) {
            return false;
        }
    }
}
