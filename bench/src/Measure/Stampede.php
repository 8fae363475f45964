<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Testing\Scratch;

use function SLock\Testing\now;
use function SLock\Testing\until;

/** Many processes queue for one name: what they cost while they wait, or how long it takes to serve each for 1 ms. */
final class Stampede implements Measure
{
    public function __construct(
        private readonly int $processes,
        private readonly bool $idle = false,
    ) {}

    public function prepare(Contender $contender): \Closure
    {
        $turn = "function (Closure \$work): void { \$name = 'hot'; {$contender->setup} {$contender->turn('$work();')} }";

        return fn(): array => Worker::once(self::class . "::run({$this->processes}, " . var_export($this->idle, true) . ", {$turn});", $contender, lean: true);
    }

    public function method(): string
    {
        return 'queue';
    }

    /** The forks alone take seconds, and one round already averages thousands of hand-overs. */
    public function rounds(): int
    {
        return 1;
    }

    public function finish(): void {}

    /**
     * In the worker, which holds the name until all its forks wait.
     *
     * @param \Closure(\Closure(): void): void $turn
     */
    public static function run(int $processes, bool $idle, \Closure $turn): void
    {
        $dir = Scratch::dir();
        $gate = self::open("{$dir}/gate");
        flock($gate, LOCK_EX);
        $pids = array_map(static fn(): int => self::fork($dir, $turn), range(1, $processes));
        [$figures, $released] = [[], 0.0];
        $turn(static function () use ($gate, $dir, $pids, $idle, &$figures, &$released): void {
            flock($gate, LOCK_UN);
            self::awaitBytes("{$dir}/asked", count($pids));
            usleep($idle ? 700_000 : 100_000);
            $figures = $idle ? [Metric::Cores->value => self::coresUsedBy($pids)] : [];
            $released = now();
        });
        if (!$idle) {
            self::awaitBytes("{$dir}/ended", 8 * $processes);
            /** @var non-empty-array<int, float> $ends */
            $ends = unpack('d*', (string) file_get_contents("{$dir}/ended"));
            $figures = [Metric::Time->value => max($ends) - $released, Metric::TimedOut->value => (float) count(array_keys($ends, 0.0, true))];
        }
        Forks::end($pids);
        Worker::report($figures);
    }

    /** @param \Closure(\Closure(): void): void $turn */
    private static function fork(string $dir, \Closure $turn): int
    {
        return Forks::start(static function () use ($dir, $turn): void {
            [$gate, $asked, $ended] = [self::open("{$dir}/gate"), self::open("{$dir}/asked"), self::open("{$dir}/ended")];
            flock($gate, LOCK_SH);
            fwrite($asked, '.');
            try {
                $turn(static fn() => usleep(1000));
                fwrite($ended, pack('d', now()));
            } catch (\SLock\TimeoutException) {
                fwrite($ended, pack('d', 0.0));
            }
        });
    }

    /** @return resource */
    private static function open(string $path): mixed
    {
        return fopen($path, 'a') ?: throw new \RuntimeException("Cannot write {$path}.");
    }

    private static function awaitBytes(string $path, int $count): void
    {
        until("all processes have written to {$path}", static function () use ($path, $count): bool {
            clearstatcache();

            return @filesize($path) === $count;
        }, 45.0, 0.02);
    }

    /** @param list<int> $pids */
    private static function coresUsedBy(array $pids): float
    {
        $threads = array_merge(...array_map(static fn(int $pid): array => glob("/proc/{$pid}/task/*/schedstat") ?: [], $pids));
        $used = static fn(): float => array_sum(array_map(static fn(string $file): int => (int) file_get_contents($file), $threads)) / 1e9;
        [$start, $before] = [now(), $used()];
        sleep(2);
        $seconds = now() - $start;

        return ($used() - $before) / $seconds;
    }
}
