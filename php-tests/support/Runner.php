<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Runs phpt files in batches, side by side: the contract suite on each back end, all others once. */
final class Runner
{
    /** Tests in a batch, when several run at a time. Each batch costs the start of a run-tests.php. */
    private const BATCH = 12;

    /** The same for the contract, whose tests are shorter. */
    private const CONTRACT_BATCH = 32;

    /** @var array{passed: int, failed: int, skipped: int} */
    private array $totals = ['passed' => 0, 'failed' => 0, 'skipped' => 0];

    /** @var list<string> Each with its diff. They are printed last, because a long log is read from its end. */
    private array $failures = [];

    /** @var array<string, float> Seconds, by test. */
    private array $times = [];

    /** @var array<string, array<string, string>> For each back end that has been started, the environment of its tests. */
    private array $environments = [];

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
        [$together, $alone] = [[], []];
        foreach ($this->suites($tests) as [$backend, $suite]) {
            $last = $this->jobs === 1 ? $suite : array_filter($suite, static fn(string $test): bool => self::runsAlone($test, $backend));
            $together[] = [$backend, array_values(array_diff($suite, $last))];
            array_push($alone, ...$last === [] ? [] : [[$backend, array_values($last)]]);
        }
        $this->runBatches($this->batches($together), $this->jobs);
        $this->runBatches($alone, 1);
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

    /** Its CONFLICTS section says "all", or names the back end. */
    private static function runsAlone(string $test, ?string $backend): bool
    {
        return preg_match('/^--CONFLICTS--\n(#.*\n)*(all|' . ($backend ?? 'all') . ')$/m', (string) file_get_contents($test)) === 1;
    }

    /**
     * @param list<string> $tests
     * @return list<array{?string, list<string>}> The contract's tests with each back end, and the others with none.
     */
    private function suites(array $tests): array
    {
        $contract = array_values(array_filter($tests, static fn(string $test): bool => str_starts_with($test, Batch::contractFolder() . '/')));
        $suites = [[null, array_values(array_diff($tests, $contract))]];
        foreach ($contract === [] ? [] : $this->backends as $backend) {
            if (isset(Plain::BACKENDS[$backend])) {
                $suites[] = [$backend, Plain::select($contract, $backend)];
                continue;
            }
            $program = Backend::PROGRAMS[$backend];
            if ($program !== null && which($program) === null) {
                say("SKIP contract on {$backend}: {$program} is not installed");
                $this->totals['skipped'] += count($contract);
                continue;
            }
            $suites[] = [$backend, $contract];
        }

        return $suites;
    }

    /**
     * Spreads each suite over the whole run. So tests that compute run beside tests that wait, and those that run together
     * seldom share a server. Within a suite the tests are dealt out in turn, because slow ones tend to be neighbours.
     *
     * @param list<array{?string, list<string>}> $suites
     * @return list<array{?string, list<string>}> Each with its back end.
     */
    private function batches(array $suites): array
    {
        [$batches, $places] = [[], []];
        foreach ($suites as $number => [$backend, $tests]) {
            $size = $backend === null ? self::BATCH : self::CONTRACT_BATCH;
            $count = min(count($tests), max($this->jobs - count($suites) + 2, (int) ceil(count($tests) / $size)));
            for ($batch = 0; $batch < $count; $batch++) {
                $batches[] = [$backend, array_values(array_filter($tests, static fn(int $index): bool => ($index % $count) === $batch, ARRAY_FILTER_USE_KEY))];
                // The contract comes last: its batches are alike, so no job is left idle for long at the end.
                $places[] = ($batch + ($number / count($suites))) / $count * ($backend === null ? 0.8 : 1.0);
            }
        }
        array_multisort($places, $batches);

        return $batches;
    }

    /** @return array<string, string> The environment for the contract's tests on that back end. */
    private static function start(string $backend): array
    {
        $backend = Plain::BACKENDS[$backend] ?? $backend;
        $before = Process::pids();
        $env = ['SLOCK_TEST_BACKEND' => $backend, 'SLOCK_TEST_DSN' => Backend::start($backend)];
        $env['SLOCK_TEST_SERVERS'] = implode(' ', array_diff(Process::pids(), $before));

        // The contract needs no other extension, but Swoole may.
        return $env + (env('SWOOLE_SO') === null ? ['SLOCK_TEST_LEAN' => '1'] : []);
    }

    /** @param list<array{?string, list<string>}> $waiting */
    private function runBatches(array $waiting, int $jobs): void
    {
        $running = [];
        while ($waiting !== [] || $running !== []) {
            if ($waiting !== [] && count($running) < $jobs) {
                [$backend, $tests] = array_shift($waiting);
                $env = $backend === null ? [] : $this->environments[$backend] ??= self::start($backend);
                $start = fn(): Batch => new Batch($tests, $backend, $env, $this->valgrind);
                $running[] = isset(Plain::BACKENDS[$backend ?? '']) ? Plain::start($start) : $start();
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
