<?php

declare(strict_types=1);

namespace SLock\Command;

/** A parsed command line. */
final class Arguments
{
    private const COMMON = ['dsn', 'dsn-env', 'prefix', 'help', 'version'];
    private const OWN = [
        'run' => ['timeout', 'skip', 'ttl', 'grace', 'max-time', 'min-hold'],
        'list' => ['json'],
        'release' => ['force', 'all', 'json'],
        'metrics' => ['json'],
        'top' => ['interval', 'count', 'json'],
        'doctor' => ['allow', 'json'],
    ];
    private const WITH_VALUE = ['dsn', 'dsn-env', 'allow', 'prefix', 'timeout', 'ttl', 'grace', 'max-time', 'min-hold', 'interval', 'count'];

    public readonly ?string $verb;

    /** @var list<string> The words after the verb, up to "--". */
    public readonly array $words;

    /** @var list<string> The words after "--". */
    public readonly array $rest;

    /** @var array<string, list<string>> */
    private array $options = [];

    /** @param list<string> $arguments */
    public function __construct(array $arguments)
    {
        $words = [];
        while (($argument = array_shift($arguments)) !== null && $argument !== '--') {
            if (!str_starts_with($argument, '-')) {
                $words[] = $argument;
                continue;
            }
            $parts = explode('=', $argument === '-h' ? '--help' : $argument, 2);
            $name = str_starts_with($parts[0], '--') ? substr($parts[0], 2) : $parts[0];
            if (!in_array($name, self::known(), true)) {
                throw Failure::usage("There is no option {$parts[0]}.");
            }
            if (in_array($name, self::WITH_VALUE, true)) {
                $this->options[$name][] = $parts[1] ?? array_shift($arguments) ?? throw Failure::usage("--{$name} needs a value.");
            } else {
                $this->options[$name][] = count($parts) === 1 ? '' : throw Failure::usage("--{$name} takes no value.");
            }
        }
        $this->verb = array_shift($words);
        $this->words = $words;
        $this->rest = $arguments;
    }

    /** @return array<string> */
    private static function known(): array
    {
        return array_merge(self::COMMON, ...array_values(self::OWN));
    }

    /** Throws unless the verb exists and takes all the options given. */
    public function check(): void
    {
        $own = self::OWN[$this->verb ?? ''] ?? throw Failure::usage('Give one of: ' . implode(', ', array_keys(self::OWN)) . '.');
        $foreign = array_diff(array_keys($this->options), self::COMMON, $own);
        if ($foreign !== []) {
            throw Failure::usage("{$this->verb} does not take --" . implode(', --', $foreign) . '.');
        }
    }

    /** @return list<string> The operands of a verb that takes no program. "--" lets one start with a dash. */
    public function operands(int $least, int $most): array
    {
        $operands = [...$this->words, ...$this->rest];
        if (count($operands) < $least || count($operands) > $most) {
            throw Failure::usage("{$this->verb} takes " . ($most === 0 ? 'no name.' : 'one name.'));
        }

        return $operands;
    }

    public function has(string $option): bool
    {
        return array_key_exists($option, $this->options);
    }

    /** @return list<string> */
    public function all(string $option): array
    {
        return $this->options[$option] ?? [];
    }

    /** @return string|list<string>|null Null stands for slock.dsn. */
    public function dsn(): string|array|null
    {
        $read = static fn(string $name): string => trim((string) getenv($name)) ?: throw Failure::usage('The variable that --dsn-env names is not set.');
        $dsns = [...$this->all('dsn'), ...array_map($read, $this->all('dsn-env'))];

        return count($dsns) > 1 ? $dsns : $dsns[0] ?? null;
    }

    public function last(string $option): ?string
    {
        return array_slice($this->all($option), -1)[0] ?? null;
    }

    public function seconds(string $option, float $least = 0.0): ?float
    {
        $value = $this->last($option);
        $seconds = $value === null ? null : Duration::parse($value);

        return $value === null || ($seconds ?? -1.0) >= $least
            ? $seconds
            : throw Failure::usage("--{$option} needs a time of {$least} seconds or more, such as 2.5, 2.5s or 250ms, not '{$value}'.");
    }

    public function number(string $option, float $least = 0.0): ?float
    {
        $value = $this->last($option);

        return match (true) {
            $value === null => null,
            strtolower($value) === 'inf' => INF,
            is_numeric($value) && (float) $value >= $least => (float) $value,
            default => throw Failure::usage("--{$option} needs a number from {$least} up, not '{$value}'."),
        };
    }
}
