<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Testing\Scratch;

use function SLock\Testing\now;

/** The holds of 1 ms that workers get on one name while they are killed at random and replaced. */
final class Kills implements Measure
{
    public const TITLE = '8 workers, 1 ms hold, a lease of 0.5 s and ten kills a second, for 8 s';
    public const OPTIONS = 'timeout: 30, ttl: 0.5';

    private const WORKERS = 8;
    private const SECONDS = 8.0;
    private const KILL_EVERY = 0.1;

    public function prepare(Contender $contender): \Closure
    {
        return static function () use ($contender): array {
            // The last round's holder was killed too, so each round has its own name.
            $name = var_export(uniqid('hot'), true);
            $loop = "function (Closure \$work): void { \$name = {$name}; {$contender->setup} while (true) { {$contender->turn('$work();')} } }";

            return Worker::once(self::class . "::run({$loop});", $contender);
        };
    }

    public function method(): string
    {
        return 'kills';
    }

    public function rounds(): int
    {
        return 3;
    }

    public function finish(): void {}

    /** @param \Closure(\Closure(): void): void $loop */
    public static function run(\Closure $loop): void
    {
        $tally = Scratch::file('holds');
        $start = static fn(): int => Forks::start(static function () use ($loop, $tally): void {
            $file = fopen($tally, 'a') ?: throw new \RuntimeException("Cannot write {$tally}.");
            $loop(static function () use ($file): void {
                usleep(1000);
                fwrite($file, '.');
            });
        });
        $pids = array_map($start, range(1, self::WORKERS));
        $began = now();
        for ($kill = 1; ($kill * self::KILL_EVERY) <= self::SECONDS; $kill++) {
            usleep(max(0, (int) (($began + ($kill * self::KILL_EVERY) - now()) * 1e6)));
            $victim = random_int(0, self::WORKERS - 1);
            Forks::end([$pids[$victim]]);
            $pids[$victim] = $start();
        }
        Forks::end($pids);
        clearstatcache();
        Worker::report([Metric::Holds->value => (float) filesize($tally)]);
    }
}
