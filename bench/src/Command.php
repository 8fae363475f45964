<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Bench\Report\Console;
use SLock\Bench\Report\Document;
use SLock\Bench\Sweep\Sweep;
use SLock\Testing\Options;

use function SLock\Testing\now;

/** Chooses what to do from the command line. */
final class Command
{
    private const USAGE = <<<'TEXT'
        Usage: php bench/run.php [OPTION...] [GROUP|CASE...]

        Measures those cases (default: all), and saves every round under build/bench/.

          --publish  Also put each result into bench/results.json, and rewrite docs/benchmarks.md and its chart
          --quick    Measure one round only, to see that a case works
          --docs     Measure nothing: rewrite the documents from bench/results.json
          --sweep    Look for costs that grow with names held or with workers. The operands are subjects

        The library is SLOCK_SO (default target/release/libslock.so). Swoole's cases need SWOOLE_SO.
        TEXT;

    public static function usage(): string
    {
        return self::USAGE . "\n\nCases:\n" . wordwrap(implode(' ', array_keys(self::cases())), 100) . "\n\nSubjects:\n" . wordwrap(implode(' ', Sweep::SUBJECTS), 100);
    }

    public static function main(Options $options): bool
    {
        if ($options->flag('sweep')) {
            return Sweep::run(self::choose(Sweep::SUBJECTS, $options->operands));
        }
        if ($options->flag('quick') && $options->flag('publish')) {
            throw new \RuntimeException('One round is too little to publish: leave out --quick or --publish.');
        }
        $document = new Document(array_keys(self::cases()));
        if ($options->flag('docs')) {
            $document->write();

            return true;
        }

        return self::measure(self::choose(array_keys(self::cases()), $options->operands), $options->flag('quick'), $options->flag('publish') ? $document : null);
    }

    /** @return array<string, \Closure(): Benchmark> By GROUP.CASE. Calling one starts the servers it needs. */
    private static function cases(): array
    {
        return [
            ...Cases\Shm::all(),
            ...Cases\Redis::all(),
            ...Cases\Swoole::all(),
            ...Cases\RedLock::all(),
            ...Cases\Legacy::all(),
            ...Cases\PostgreSql::all(),
            ...Cases\Shop::all(),
            ...Cases\Bridges::all(),
            ...Cases\Caches::all(),
            ...Cases\Sessions::all(),
            ...Cases\OneLock::all(),
        ];
    }

    /**
     * @param list<string> $known
     * @param list<string> $wanted Names, or groups of them. None stands for all.
     * @return list<string>
     */
    private static function choose(array $known, array $wanted): array
    {
        $chosen = [];
        foreach ($wanted as $word) {
            $matches = array_filter($known, static fn(string $name): bool => str_starts_with("{$name}.", "{$word}."));
            if ($matches === []) {
                throw new \RuntimeException("There is no \"{$word}\". Choose from: " . implode(' ', $known));
            }
            array_push($chosen, ...array_values($matches));
        }

        return $wanted === [] ? $known : array_values(array_unique($chosen));
    }

    /**
     * A missed target is a result. Only a case that cannot be measured fails the run.
     *
     * @param list<string> $names
     */
    private static function measure(array $names, bool $quick, ?Document $document): bool
    {
        [$results, $failed, $began] = [[], [], now()];
        foreach ($names as $name) {
            $start = now();
            try {
                $result = self::cases()[$name]()->run($name, $quick);
                Console::show($result, now() - $start);
                $results[] = $result;
                $document?->publish($result);
            } catch (Skipped $skipped) {
                echo "{$name}: skipped, as {$skipped->getMessage()}\n\n";
            } catch (\RuntimeException $error) {
                echo "{$name}: FAILED\n  {$error->getMessage()}\n\n";
                $failed[] = $name;
                $document?->withdraw($name);
            }
        }
        Console::summarize($results);
        printf("%sThat took %.0f s.\n", $failed === [] ? '' : 'FAILED: ' . implode(' ', $failed) . "\n", now() - $began);

        return $failed === [];
    }
}
