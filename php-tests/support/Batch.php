<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Some tests that one run-tests.php is running, one after the other, on a table of their own. */
final class Batch
{
    /** @var array<string, float> Seconds that each test took, by label. */
    public array $times = [];

    /** @var array<string, string> What each test printed that was not expected, by label. */
    public array $diffs = [];

    /** @var array<string, string> By the path that run-tests.php is given. */
    private array $labels = [];

    /** @var list<string> The output since the last verdict. */
    private array $pending = [];

    private readonly string $results;
    private readonly Process $process;
    private float $lastVerdict;

    /**
     * @param list<string> $tests
     * @param ?string $backend For tests of the contract.
     * @param array<string, string> $env Added to the tests' environment.
     */
    public function __construct(array $tests, ?string $backend, array $env, bool $valgrind)
    {
        $copies = $backend === null ? null : self::mirror();
        foreach ($tests as $test) {
            $path = $copies === null ? $test : $copies . substr($test, strlen(self::contractFolder()));
            $this->labels[$path] = str_replace(dirname(__DIR__, 2) . '/', '', $test) . ($backend === null ? '' : " on {$backend}");
        }
        $this->results = Scratch::file('results');
        $options = ['-q', '--no-color', '--show-diff', '--set-timeout', '180', '-W', $this->results, '-p', Php::binary()];
        array_push($options, ...Php::options(['slock.dsn' => 'shm://' . Scratch::table()], lean: isset($env['SLOCK_TEST_LEAN'])));
        $env += ['NO_INTERACTION' => '1', 'TEST_PHP_EXECUTABLE' => Php::binary(), 'SLOCK_TEST_FAILURES' => dirname($this->results)];
        if ($valgrind) {
            // Valgrind takes the code of PCRE's JIT for reads of uninitialised memory.
            array_push($options, '-m', '-d', 'pcre.jit=0');
            $suppressions = __DIR__ . '/valgrind.supp';
            $env += ['SLOCK_TEST_VALGRIND' => '1', 'VALGRIND_OPTS' => "--trace-children-skip=*/setsid,*/sh --suppressions={$suppressions}"];
        }
        $this->process = new Process(['env', '-u', 'SLOCK_TEST_PREFIX', ...Php::command(lean: true), Php::runTests(), ...$options, ...array_keys($this->labels)], $env);
        $this->lastVerdict = now();
    }

    public static function contractFolder(): string
    {
        return dirname(__DIR__) . '/contract';
    }

    /** Prints the new verdicts, without run-tests.php's banner, progress and summary. False once it has ended. */
    public function relay(): bool
    {
        $running = $this->process->running();
        while ($this->process->speaks()) {
            $line = (string) preg_replace('/^.*\r/', '', $this->process->read());
            if (preg_match('/^(PASS|FAIL|SKIP|BORK|WARN|LEAK|XFAIL|XLEAK|ERROR)\b/', $line) === 1 && !$this->inDiff()) {
                $this->show($line);
            } else {
                $this->pending[] = $line;
            }
        }

        return $running;
    }

    /** @return array<string, string> Each test's verdict, by label. */
    public function finish(): array
    {
        if ($this->process->wait() > 1) {
            array_map(say(...), array_slice($this->pending, -20));
        }
        $this->process->stop();
        $rows = [];
        preg_match_all('/^(\S+)\t(.*)$/m', (string) file_get_contents($this->results), $rows);
        $found = array_combine($rows[2], $rows[1]);
        $verdicts = [];
        foreach ($this->labels as $path => $label) {
            $verdicts[$label] = $found[$path] ?? 'NOT RUN';
            $firstAttempt = dirname($this->results) . '/' . md5($path);
            if ($verdicts[$label] === 'WARNED' && is_file($firstAttempt)) {
                $this->diffs[$label] = 'First attempt: ' . file_get_contents($firstAttempt);
            }
            if (!in_array($verdicts[$label], ['PASSED', 'SKIPPED'], true)) {
                self::tidy($path);
            }
        }

        return $verdicts;
    }

    private function inDiff(): bool
    {
        return count(preg_grep('/==DIFF==/', $this->pending)) > count(preg_grep('/==DONE==/', $this->pending));
    }

    private function show(string $verdict): void
    {
        $diffs = [];
        preg_match_all('/^=+DIFF=+$.*?^=+DONE=+\n/ms', implode("\n", $this->pending) . "\n", $diffs);
        foreach ($this->labels as $path => $label) {
            if (str_contains($verdict, '/' . basename(dirname($path)) . '/' . basename($path) . ']')) {
                $verdict = (string) preg_replace('/\[[^[]*\.phpt\]/', "[{$label}]", $verdict);
                $this->times[$label] = now() - $this->lastVerdict;
                $this->diffs[$label] = implode('', $diffs[0]);
            }
        }
        say($verdict);
        [$this->pending, $this->lastVerdict] = [[], now()];
    }

    /**
     * A copy of contract/, among links to the rest of the checkout. run-tests.php writes each test's script
     * beside it, so two back ends cannot run the same file at once.
     */
    private static function mirror(): string
    {
        $root = Scratch::dir();
        mkdir("{$root}/php-tests");
        Process::run(['cp', '-R', self::contractFolder(), "{$root}/php-tests"]);
        foreach ([dirname(__DIR__, 2) => $root, dirname(__DIR__) => "{$root}/php-tests"] as $original => $copy) {
            foreach (array_diff(scandir($original), scandir($copy)) as $entry) {
                symlink("{$original}/{$entry}", "{$copy}/{$entry}");
            }
        }

        return "{$root}/php-tests/contract";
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
