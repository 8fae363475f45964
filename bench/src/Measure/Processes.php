<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Bench\Names;
use SLock\Testing\Php;
use SLock\Testing\Scratch;

use function SLock\Testing\now;

/** The time of one lock in a new command-line process, which has no OPcache and no connection yet. */
final class Processes implements Measure
{
    public function prepare(Contender $contender): \Closure
    {
        $command = [...Php::command($contender->ini), Scratch::file('job.php', $contender->timedScript('$argv[1]'))];
        $round = static function () use ($command): array {
            // The harness's Process polls for the end, which is too coarse here.
            [$start, $pipes] = [now(), []];
            $process = proc_open([...$command, Names::varied()], [1 => ['pipe', 'w']], $pipes) ?: throw new \RuntimeException('Cannot start PHP.');
            $output = (string) stream_get_contents($pipes[1] ?? throw new \RuntimeException('PHP has no output.'));
            if (proc_close($process) !== 0 || !ctype_digit($output)) {
                throw new \RuntimeException("A process failed: {$output}");
            }

            return [Metric::Time->value => (int) $output / 1e9, Metric::Process->value => now() - $start];
        };
        $round();

        return $round;
    }

    public function method(): string
    {
        return 'new process';
    }

    public function rounds(): int
    {
        return 31;
    }

    public function finish(): void {}
}
