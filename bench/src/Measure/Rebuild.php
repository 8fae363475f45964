<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Testing\Scratch;

use function SLock\Testing\now;
use function SLock\Testing\until;

/**
 * Many processes ask at once for cache entries that are missing: how long until all have theirs, and how many rebuild one.
 *
 * A contender's turn gets the entry $name, and calls $rebuild for a missing one.
 */
final class Rebuild implements Measure
{
    /** @param int $entries The processes are dealt out among so many. */
    public function __construct(
        private readonly int $processes,
        private readonly int $entries,
        private readonly float $seconds,
    ) {}

    public function prepare(Contender $contender): \Closure
    {
        $setup = "function (): Closure { {$contender->setup} \$all = get_defined_vars(); return function (string \$name, Closure \$rebuild) use (\$all) { extract(\$all); {$contender->turn()} }; }";

        return fn(): array => Worker::once('(new ' . self::class . "({$this->processes}, {$this->entries}, {$this->seconds}))->run({$setup});", $contender);
    }

    public function method(): string
    {
        return 'rebuild';
    }

    public function rounds(): int
    {
        return 5;
    }

    public function finish(): void {}

    /**
     * In the worker.
     *
     * @param \Closure(): \Closure(string, \Closure(): string): void $setup
     */
    public function run(\Closure $setup): void
    {
        [$dir, $page] = [Scratch::dir(), 'page' . bin2hex(random_bytes(4))];
        $gate = fopen("{$dir}/gate", 'c') ?: throw new \RuntimeException("Cannot write in {$dir}.");
        flock($gate, LOCK_EX);
        $pids = array_map(fn(int $number): int => Forks::start(fn() => $this->request($dir, "{$page}_" . ($number % $this->entries), $setup())), range(1, $this->processes));
        $this->await("{$dir}/ready");
        $start = now();
        flock($gate, LOCK_UN);
        $end = max(0.0, ...$this->await("{$dir}/served"));
        Forks::end($pids);
        Worker::report([Metric::Time->value => $end - $start, Metric::Rebuilds->value => (float) count(self::times("{$dir}/rebuilt"))]);
    }

    /** @param \Closure(string, \Closure(): string): void $get */
    private function request(string $dir, string $name, \Closure $get): void
    {
        // As in a worker that has served other pages, the classes are loaded and the connections open.
        $get("{$name}_" . (string) getmypid(), static fn(): string => 'another page');
        $gate = fopen("{$dir}/gate", 'r') ?: throw new \RuntimeException("Cannot read in {$dir}.");
        self::note("{$dir}/ready");
        flock($gate, LOCK_SH);
        $get($name, function () use ($dir): string {
            self::note("{$dir}/rebuilt");
            usleep(max(0, (int) ($this->seconds * 1e6)));

            return 'the page';
        });
        self::note("{$dir}/served");
    }

    /** @return list<float> */
    private function await(string $path): array
    {
        until("all processes have written to {$path}", fn(): bool => count(self::times($path)) === $this->processes, 60.0, 0.02);

        return self::times($path);
    }

    private static function note(string $path): void
    {
        file_put_contents($path, now() . "\n", FILE_APPEND);
    }

    /** @return list<float> */
    private static function times(string $path): array
    {
        return array_values(array_map(floatval(...), @file($path) ?: []));
    }
}
