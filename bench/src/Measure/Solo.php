<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;

/** The time of one turn, in one process with no competitor. */
final class Solo implements Measure
{
    private const ROUND_NS = 25_000_000;

    /** @var list<Worker> */
    private array $workers = [];

    /**
     * @param int $count How many names one pass takes.
     * @param string $name An expression that makes a name from the number $i.
     * @param bool $fresh True makes new names, off the clock, for every pass.
     * @param ?\Closure(): void $disturb Runs once all contenders are connected and warm.
     */
    public function __construct(
        private readonly int $count,
        private readonly string $name = '"order:$i"',
        private readonly bool $fresh = false,
        private ?\Closure $disturb = null,
        private readonly int $rounds = 31,
    ) {}

    public function prepare(Contender $contender): \Closure
    {
        $worker = new Worker($contender->load . $this->code($contender), $contender->ini);
        $this->workers[] = $worker;
        $worker->send();
        $worker->figures();

        return function () use ($worker): array {
            if ($this->disturb !== null) {
                ($this->disturb)();
                $this->disturb = null;
            }
            $worker->send();

            return $worker->figures();
        };
    }

    public function method(): string
    {
        return 'loop';
    }

    public function rounds(): int
    {
        return $this->rounds;
    }

    public function finish(): void
    {
        array_map(static fn(Worker $worker) => $worker->stop(), $this->workers);
    }

    private function code(Contender $contender): string
    {
        $budget = self::ROUND_NS;
        $renew = var_export($this->fresh, true);

        return <<<PHP
            (function () {
                {$contender->setup}
                [\$i, \$names, \$asked] = [0, [], 0];
                while (hear() !== null) {
                    for (\$spent = \$passes = 0; \$spent < {$budget}; \$passes++) {
                        for (\$names = {$renew} ? [] : \$names; count(\$names) < {$this->count}; \$i++) {
                            \$names[] = {$this->name};
                        }
                        \$start = hrtime(true);
                        foreach (\$names as \$name) {
                            {$contender->turn()}
                        }
                        \$spent += hrtime(true) - \$start;
                    }
                    SLock\\Bench\\Measure\\Worker::report(['time' => \$spent / 1e9 / \$passes / {$this->count} / {$contender->locks}]);
                }
            })();
            PHP;
    }
}
