<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Runs phpt files through PHP's run-tests.php: the contract suite on each back end, all others once. */
final class Runner
{
    /** @var array{passed: int, failed: int, skipped: int} */
    private array $totals = ['passed' => 0, 'failed' => 0, 'skipped' => 0];

    /** @var list<string> */
    private array $failures = [];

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
    public function run(array $paths): bool
    {
        $tests = array_values(array_unique(array_merge(...array_map(self::find(...), $paths))));
        $contract = array_values(array_filter($tests, static fn(string $test): bool => str_starts_with($test, dirname(__DIR__) . '/contract/')));
        foreach ($contract === [] ? [] : $this->backends as $backend) {
            $this->runContract($backend, $contract);
        }
        $others = array_values(array_diff($tests, $contract));
        if ($others !== []) {
            $this->runBatch('other tests', $others, []);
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

    /** @param list<string> $tests */
    private function runContract(string $backend, array $tests): void
    {
        $program = Backend::PROGRAMS[$backend];
        if ($program !== null && which($program) === null) {
            say("SKIP contract on {$backend}: {$program} is not installed");
            $this->totals['skipped'] += count($tests);

            return;
        }
        $this->runBatch("contract on {$backend}", $tests, ['SLOCK_TEST_BACKEND' => $backend, 'SLOCK_TEST_DSN' => Backend::start($backend)]);
    }

    /**
     * @param list<string> $tests
     * @param array<string, string> $env
     */
    private function runBatch(string $title, array $tests, array $env): void
    {
        say("== {$title}");
        $results = Scratch::file('results');
        $options = ['-q', '--no-color', '--show-diff', '--set-timeout', '180', '-W', $results, '-p', Php::binary(), ...Php::options()];
        if ($this->jobs > 1) {
            $options[] = "-j{$this->jobs}";
        }
        if ($this->valgrind) {
            $options[] = '-m';
            $env += ['SLOCK_TEST_VALGRIND' => '1', 'VALGRIND_OPTS' => '--trace-children-skip=*/setsid,*/sh'];
        }
        $env += ['NO_INTERACTION' => '1', 'TEST_PHP_EXECUTABLE' => Php::binary(), 'SLOCK_TEST_FAILURES' => dirname($results)];
        $process = new Process(['env', '-u', 'SLOCK_TEST_PREFIX', ...Php::command(), Php::runTests(), ...$options, ...$tests], $env);
        self::relay($process);
        $process->stop();
        $this->count($title, $tests, $results);
    }

    /** Prints each test's verdict and diff, without run-tests.php's banner, progress and summary. */
    private static function relay(Process $process): void
    {
        $held = [];
        $inDiff = false;
        while ($process->speaks(3600.0)) {
            $line = (string) preg_replace('/^.*\r/', '', $process->read());
            $inDiff = $inDiff || str_contains($line, '==DIFF==');
            if ($inDiff || preg_match('/^(PASS|FAIL|SKIP|BORK|WARN|LEAK|XFAIL|XLEAK|ERROR)\b/', $line) === 1) {
                say(str_replace(dirname(__DIR__, 2) . '/', '', $line));
            }
            $inDiff = $inDiff && !str_contains($line, '==DONE==');
            $held[] = $line;
        }
        if ($process->wait() > 1) {
            array_map(say(...), array_slice($held, -20));
        }
    }

    /**
     * A test without a verdict has failed, and so has one that passed only when retried.
     *
     * @param list<string> $tests
     */
    private function count(string $title, array $tests, string $results): void
    {
        $rows = [];
        preg_match_all('/^(\S+)\t(.*)$/m', (string) file_get_contents($results), $rows);
        $verdicts = array_combine($rows[2], $rows[1]);
        foreach ($tests as $test) {
            $verdict = $verdicts[$test] ?? 'NOT RUN';
            $total = ['PASSED' => 'passed', 'SKIPPED' => 'skipped'][$verdict] ?? 'failed';
            $this->totals[$total]++;
            if ($total === 'failed') {
                $this->failures[] = "{$verdict} ({$title}) {$test}";
                self::tidy($test);
            }
            $firstAttempt = dirname($results) . '/' . md5($test);
            if ($verdict === 'WARNED' && is_file($firstAttempt)) {
                readfile($firstAttempt);
            }
        }
    }

    /** Prints Valgrind's report, and removes what run-tests.php leaves beside a failed test. */
    private static function tidy(string $test): void
    {
        $stem = substr($test, 0, -strlen('.phpt'));
        if (is_file("{$stem}.mem")) {
            readfile("{$stem}.mem");
        }
        foreach (['diff', 'exp', 'log', 'mem', 'out', 'php', 'sh'] as $extension) {
            if (is_file("{$stem}.{$extension}")) {
                unlink("{$stem}.{$extension}");
            }
        }
    }
}
