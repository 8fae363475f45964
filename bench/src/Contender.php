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
     * @param string $load Runs before that, off the clock and before any fork.
     * @param array<string, string> $ini For its command-line processes.
     */
    public function __construct(
        public readonly string $setup,
        private readonly string $take,
        private readonly string $release = '',
        public readonly int $locks = 1,
        public readonly string $load = '',
        public readonly array $ini = [],
    ) {}

    /** The code of one turn, which runs $work under the lock. */
    public function turn(string $work = ''): string
    {
        return "{$this->take} {$work} {$this->release}";
    }

    /** The same lock, with this code at the start and the end of each hold. */
    public function around(string $first, string $last): self
    {
        return new self($this->setup, "{$this->take} {$first}", "{$last} {$this->release}", $this->locks, $this->load, $this->ini);
    }

    /** A script that prints the nanoseconds for its set-up, one turn on the name that the expression gives, and its objects' end. */
    public function timedScript(string $name): string
    {
        $code = "{$this->setup} {$this->turn()}";
        $assigned = [];
        preg_match_all('/(\$\w+)(?:\[\])? = /', $code, $assigned);
        $destroy = $assigned[1] === [] ? '' : 'unset(' . implode(', ', array_unique($assigned[1])) . ');';

        return <<<PHP
            <?php
            {$this->load}
            (function (\$name, \$asked) {
                hrtime(true);
                \$start = hrtime(true);
                {$code} {$destroy}
                echo hrtime(true) - \$start;
            })({$name}, 0);
            PHP;
    }
}
