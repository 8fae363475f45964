<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A script's command line. Its usage text declares the options, each at the start of an indented line. */
final class Options
{
    /**
     * @param array<string, string> $values A flag's value is empty.
     * @param list<string> $operands
     */
    private function __construct(
        private readonly array $values,
        public readonly array $operands,
    ) {}

    /**
     * Runs the script and exits: 0 if it returns true, 1 if false, 2 on an error.
     *
     * @param string $usage Its first line ends in "[OPTION...]" if the script takes no operands.
     * @param \Closure(self): bool $script
     */
    public static function main(string $usage, \Closure $script): never
    {
        /** @var list<string> $arguments */
        $arguments = array_slice($_SERVER['argv'] ?? [], 1);
        if (array_intersect(['-h', '--help'], $arguments) !== []) {
            exit("{$usage}\n");
        }
        ini_set('memory_limit', '-1');
        try {
            $status = $script(self::parse($arguments, $usage)) ? 0 : 1;
        } catch (\RuntimeException $error) {
            fwrite(STDERR, $error->getMessage() . "\n");
            $status = 2;
        }
        Scratch::sweep();

        exit($status);
    }

    public function flag(string $name): bool
    {
        return isset($this->values[$name]);
    }

    public function text(string $name): ?string
    {
        return $this->values[$name] ?? null;
    }

    /** @return ?positive-int */
    public function number(string $name): ?int
    {
        $text = $this->text($name);
        if ($text === null) {
            return null;
        }
        $number = ctype_digit($text) ? (int) $text : 0;

        return $number > 0 ? $number : throw new \RuntimeException("--{$name} takes a whole number above 0, not \"{$text}\".");
    }

    /**
     * A value of the form A,B.
     *
     * @param list<string> $known
     * @return ?list<string>
     */
    public function choices(string $name, array $known): ?array
    {
        $text = $this->text($name);
        $chosen = $text === null ? null : array_values(array_unique(explode(',', $text)));
        $unknown = array_diff($chosen ?? [], $known);
        if ($unknown !== []) {
            throw new \RuntimeException("--{$name} takes " . implode(', ', $known) . ', not "' . implode(',', $unknown) . '".');
        }

        return $chosen;
    }

    /** @param list<string> $arguments */
    private static function parse(array $arguments, string $usage): self
    {
        [$values, $operands] = [[], []];
        $takesOperands = !str_ends_with(explode("\n", $usage)[0], '[OPTION...]');
        foreach ($arguments as $argument) {
            $match = [];
            if ($takesOperands && !str_starts_with($argument, '-')) {
                $operands[] = $argument;
            } elseif (preg_match('/^--([\w-]+)(?:=(.+))?$/s', $argument, $match) === 1 && str_contains($usage, "\n  --{$match[1]}" . (isset($match[2]) ? '=' : ' '))) {
                $values[$match[1]] = $match[2] ?? '';
            } else {
                throw new \RuntimeException("Bad option {$argument}. See --help.");
            }
        }

        return new self($values, $operands);
    }
}
