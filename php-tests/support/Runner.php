<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Runs phpt files in batches, side by side: the contract suite on each back end, all others once. */
final class Runner
{
    /** Tests in a batch, when several run at a time. Each batch costs the start of a run-tests.php. */
    private const BATCH = 12;

    /** @var array{passed: int, failed: int, skipped: int} */
    private array $totals = ['passed' => 0, 'failed' => 0, 'skipped' => 0];

    /** @var list<string> Each with its diff. They are printed last, because a long log is read from its end. */
    private array $failures = [];

    /** @var array<string, float> Seconds, by test. */
    private array $times = [];

    /** @var array<string, string> The DSN of each back end that has been started. */
    private array $dsns = [];

    /** @param list<string> $backends */
    public function __construct(
        private readonly array $backends,
        private readonly bool $valgrind,
        private readonly int $jobs,
    ) {}

    /**
     * @param list<string> $paths Files and folders.
     * @return bool Whether a test passed and none failed.
     */
    public function run(array $paths, bool $showTimes): bool
    {
        $tests = array_values(array_unique(array_merge(...array_map(self::find(...), $paths))));
        $alone = $this->jobs === 1 ? $tests : array_values(array_filter($tests, self::runsAlone(...)));
        $this->runBatches($this->batches(array_values(array_diff($tests, $alone)), $this->jobs), $this->jobs);
        $this->runBatches($this->batches($alone, 1), 1);
        arsort($this->times);
        foreach ($showTimes ? array_slice($this->times, 0, 40) : [] as $test => $seconds) {
            say(sprintf('%6.1f s  %s', $seconds, $test));
        }
        array_map(say(...), ['', ...$this->failures]);
        say("{$this->totals['passed']} passed, {$this->totals['failed']} failed, {$this->totals['skipped']} skipped");

        return $this->totals['failed'] === 0 && $this->totals['passed'] > 0;
    }

    /** @return list<string> */
    private static function find(string $path): array
    {
        $real = realpath($path);
        if ($real === false) {
            throw new \RuntimeException("There is no test or folder {$path}.");
        }
        $found = preg_split('/\0/', Process::run(['find', $real, '-name', '*.phpt', '-print0']), flags: PREG_SPLIT_NO_EMPTY);
        sort($found);

        return $found;
    }

    private static function runsAlone(string $test): bool
    {
        return str_contains((string) file_get_contents($test), "\n--CONFLICTS--\nall\n");
    }

    /**
     * The contract's batches come last: they are short and alike, so no job is left idle for long at the end.
     *
     * @param list<string> $tests
     * @return list<array{?string, list<string>}> Each with its back end.
     */
    private function batches(array $tests, int $jobs): array
    {
        $contract = array_values(array_filter($tests, static fn(string $test): bool => str_starts_with($test, Batch::contractFolder() . '/')));
        $batches = array_map(static fn(array $chunk): array => [null, $chunk], self::deal(array_values(array_diff($tests, $contract)), $jobs));
        foreach ($contract === [] ? [] : $this->backends as $backend) {
            $program = Backend::PROGRAMS[$backend];
            if ($program !== null && which($program) === null) {
                say("SKIP contract on {$backend}: {$program} is not installed");
                $this->totals['skipped'] += count($contract);
                continue;
            }
            array_push($batches, ...array_map(static fn(array $chunk): array => [$backend, $chunk], self::deal($contract, $jobs)));
        }

        return $batches;
    }

    /**
     * Deals the tests out in turn, because slow ones tend to be neighbours.
     *
     * @param list<string> $tests
     * @return list<list<string>>
     */
    private static function deal(array $tests, int $jobs): array
    {
        $count = $jobs === 1 ? 1 : max($jobs, (int) ceil(count($tests) / self::BATCH));
        $batches = [];
        foreach ($tests as $index => $test) {
            $batches[$index % $count][] = $test;
        }

        return $batches;
    }

    /** @param list<array{?string, list<string>}> $waiting */
    private function runBatches(array $waiting, int $jobs): void
    {
        $running = [];
        while ($waiting !== [] || $running !== []) {
            if ($waiting !== [] && count($running) < $jobs) {
                [$backend, $tests] = array_shift($waiting);
                $dsn = $backend === null ? null : $this->dsns[$backend] ??= Backend::start($backend);
                $running[] = new Batch($tests, $backend, $dsn, $this->valgrind);
                continue;
            }
            usleep(20_000);
            foreach ($running as $index => $batch) {
                if (!$batch->relay()) {
                    $this->count($batch);
                    unset($running[$index]);
                }
            }
        }
    }

    /** A test without a verdict has failed, and so has one that passed only when retried. */
    private function count(Batch $batch): void
    {
        $this->times += $batch->times;
        foreach ($batch->finish() as $test => $verdict) {
            $total = ['PASSED' => 'passed', 'SKIPPED' => 'skipped'][$verdict] ?? 'failed';
            $this->totals[$total]++;
            if ($total === 'failed') {
                $this->failures[] = rtrim("{$verdict} {$test}\n" . ($batch->diffs[$test] ?? ''));
            }
        }
    }
}
