<?php

declare(strict_types=1);

namespace SLock\Bench;

/**
 * One library's way to take and release the lock called $name.
 *
 * It is PHP source, which a measure pastes into its loop, so that no wrapper is timed.
 */
final class Contender
{
    /**
     * @param string $setup Runs once in each process, or in each request.
     * @param int $locks How many locks one turn takes.
     */
    public function __construct(
        public readonly string $setup,
        private readonly string $take,
        private readonly string $release = '',
        public readonly int $locks = 1,
    ) {}

    /** The code of one turn, which runs $work under the lock. */
    public function turn(string $work = ''): string
    {
        return "{$this->take} {$work} {$this->release}";
    }
}
