<?php

declare(strict_types=1);

namespace SLock\Torture;

/** A fault that can be done to the servers. */
final class Disruption
{
    /** @param \Closure(): mixed $inflict Returns once the servers are whole again. */
    public function __construct(
        public readonly Fault $fault,
        public readonly Impact $impact,
        public readonly \Closure $inflict,
    ) {}
}
