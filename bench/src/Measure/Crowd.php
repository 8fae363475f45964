<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;

/** Throughput and waits of many workers that compete. */
final class Crowd implements Measure
{
    /**
     * @param int $hold Microseconds asleep under the lock. With 0, waits go untimed: the clock would cost more than the lock.
     * @param int $away Microseconds asleep between turns.
     * @param int $batch Turns between looks at the clock, when there is no hold.
     * @param string $name An expression for the name that worker $i takes.
     */
    public function __construct(
        private readonly int $workers,
        private readonly int $hold = 0,
        private readonly int $away = 0,
        private readonly float $seconds = 2.0,
        private readonly int $batch = 1,
        private readonly string $name = '"hot"',
        private readonly int $rounds = 3,
    ) {}

    public function prepare(Contender $contender): \Closure
    {
        return fn(): array => Worker::once($this->code($contender), $contender);
    }

    public function method(): string
    {
        return 'crowd';
    }

    public function rounds(): int
    {
        return $this->rounds;
    }

    public function finish(): void {}

    /** A turn counts if it ends before the deadline. Every wait counts, however late it ends. */
    private function code(Contender $contender): string
    {
        $turns = $this->hold === 0
            ? "for (\$left = {$this->batch}; \$left > 0; \$left--) { {$contender->turn()} }"
            : $contender->turn("\$waits[] = hrtime(true) - \$asked; usleep({$this->hold});");
        $away = $this->away === 0 ? '' : "usleep({$this->away});";

        return <<<PHP
            SLock\\Bench\\Measure\\Forks::race({$this->workers}, {$this->seconds}, function (int \$i, Closure \$start): array {
                {$contender->setup}
                [\$name, \$holds, \$waits, \$asked] = ["warm-up:\$i", 0, [], 0];
                {$contender->turn()}
                \$name = {$this->name};
                \$deadline = \$start();
                for (\$asked = hrtime(true); \$asked < \$deadline; \$holds += (\$asked = hrtime(true)) < \$deadline ? {$this->batch} : 0) {
                    {$turns}
                    {$away}
                }
                return ['holds' => \$holds, 'waits' => \$waits];
            });
            PHP;
    }
}
