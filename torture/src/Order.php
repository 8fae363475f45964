<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Options;
use SLock\Testing\Scratch;

/** One run that the command line asks for. */
final class Order implements \Stringable
{
    /**
     * @param ?int $seconds Null for the default length.
     * @param ?list<string> $faults The names of the faults that the servers may get; null for all.
     * @param string $dir An empty folder for the history, the counters and the logs.
     */
    private function __construct(
        public readonly Scenario $scenario,
        public readonly Library $library,
        public readonly int $seed,
        public readonly ?int $seconds,
        public readonly ?array $faults,
        public readonly ?Defect $defect,
        public readonly string $dir,
    ) {}

    /** @return list<self> */
    public static function allOf(Options $options): array
    {
        $broken = $options->choices('broken', self::values(Defect::cases()));
        $defect = $broken === null ? null : Defect::from($broken[0]);
        $scenarios = self::scenarios($options) ?? ($defect === null ? Scenario::cases() : [Scenario::ShmLease]);
        $libraries = array_map(Library::from(...), $options->choices('library', self::values(Library::cases())) ?? [Library::SLock->value]);
        $faults = $options->choices('faults', array_map(static fn(Fault $fault): string => $fault->option(), Fault::cases()));
        $seed = $options->number('seed') ?? random_int(1, 999_999);
        $orders = [];
        foreach ($libraries as $library) {
            foreach (array_filter($scenarios, $library->runsOn(...)) as $scenario) {
                $dir = self::folder($options->text('keep'), "{$library->value}-{$scenario->value}-{$seed}");
                $orders[] = new self($scenario, $library, $seed, $options->number('seconds'), $faults, $defect, $dir);
            }
        }

        return $orders ?: throw new \RuntimeException('That library runs on none of those back ends. See --help.');
    }

    public function __toString(): string
    {
        return ($this->library === Library::SLock ? '' : "{$this->library->name} on ") . "{$this->scenario->value}, seed {$this->seed}";
    }

    /** @return ?list<Scenario> */
    private static function scenarios(Options $options): ?array
    {
        $names = $options->choices('backend', [...self::values(Scenario::cases()), 'every-redis']);

        return $names === null ? null : array_values(array_filter(
            Scenario::cases(),
            static fn(Scenario $scenario): bool => in_array($scenario->value, $names, true) || ($scenario->isRedis() && in_array('every-redis', $names, true)),
        ));
    }

    /**
     * @param list<Defect|Library|Scenario> $cases
     * @return list<string>
     */
    private static function values(array $cases): array
    {
        return array_map(static fn(Defect|Library|Scenario $case): string => $case->value, $cases);
    }

    private static function folder(?string $keep, string $name): string
    {
        if ($keep === null) {
            return Scratch::dir();
        }
        if (!@mkdir("{$keep}/{$name}", recursive: true)) {
            throw new \RuntimeException("Cannot make {$keep}/{$name}: choose another --keep or --seed.");
        }

        return (string) realpath("{$keep}/{$name}");
    }
}
