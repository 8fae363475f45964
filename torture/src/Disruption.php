<?php

declare(strict_types=1);

namespace SLock\Torture;

/** A fault that can be done to the servers. */
final class Disruption
{
    /**
     * @param \Closure(): mixed $inflict Returns once the servers are whole again.
     * @param bool $forgets Whether the back end is allowed to forget a lock through it.
     */
    public function __construct(
        public readonly Fault $fault,
        public readonly \Closure $inflict,
        public readonly bool $forgets = false,
    ) {}
}
