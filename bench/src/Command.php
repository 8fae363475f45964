<?php

declare(strict_types=1);

namespace SLock\Bench;

use SLock\Bench\Report\Console;
use SLock\Bench\Report\Document;
use SLock\Bench\Sweep\Sweep;

/** Chooses what to do from the command line. */
final class Command
{
    private const HELP = <<<'TEXT'
        Usage: php bench/run.php [GROUP|CASE...]    measure, and save to build/bench/; default: all
               php bench/run.php docs               rewrite docs/benchmarks.md and its chart from what is saved
               php bench/run.php sweep [SUBJECT...] look for costs that grow with names held or with workers

        TEXT;

    /** @param list<string> $arguments */
    public static function main(array $arguments): int
    {
        try {
            return match ($arguments[0] ?? null) {
                '-h', '--help' => self::help(),
                'docs' => Document::regenerate(array_keys(self::cases())),
                'sweep' => Sweep::run(self::choose(Sweep::SUBJECTS, array_slice($arguments, 1))),
                default => self::measure(self::choose(array_keys(self::cases()), $arguments)),
            };
        } catch (\RuntimeException $error) {
            fwrite(STDERR, "{$error->getMessage()}\n");

            return 2;
        }
    }

    /** @return array<string, \Closure(): Benchmark> By GROUP.CASE. Calling one starts the servers it needs. */
    private static function cases(): array
    {
        return [...Cases\Shm::all(), ...Cases\Redis::all(), ...Cases\RedLock::all(), ...Cases\Legacy::all(), ...Cases\Bridges::all()];
    }

    private static function help(): int
    {
        echo self::HELP, "\nCases:\n", wordwrap(implode(' ', array_keys(self::cases())), 100), "\n\nSubjects:\n", implode(' ', Sweep::SUBJECTS), "\n";

        return 0;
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
    private static function measure(array $names): int
    {
        [$results, $status] = [[], 0];
        foreach ($names as $name) {
            try {
                $result = self::cases()[$name]()->run($name);
                $result->save();
                Console::show($result);
                $results[] = $result;
            } catch (\RuntimeException $error) {
                Result::discard($name);
                echo "{$name}: FAILED\n  {$error->getMessage()}\n\n";
                $status = 1;
            }
        }
        Console::summarize($results);

        return $status;
    }
}
