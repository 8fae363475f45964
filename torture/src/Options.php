<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Scratch;

/** The command line of a script that takes --name=value options. */
final class Options
{
    /** @param array<string, string> $values */
    private function __construct(private readonly array $values) {}

    /**
     * Runs the script and exits: 0 if it returns true, 1 if false, 2 on an error.
     *
     * @param list<string> $arguments
     * @param string $usage Names the options, each at the start of a line.
     * @param \Closure(self): bool $script
     */
    public static function main(array $arguments, string $usage, \Closure $script): never
    {
        if (in_array('--help', $arguments, true)) {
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

    public function text(string $name): ?string
    {
        return $this->values[$name] ?? null;
    }

    public function number(string $name): ?int
    {
        $text = $this->text($name);
        if ($text !== null && preg_match('/^\d+$/', $text) !== 1) {
            throw new \RuntimeException("--{$name} takes a whole number, not \"{$text}\".");
        }

        return $text === null ? null : (int) $text;
    }

    /** @param list<string> $arguments */
    private static function parse(array $arguments, string $usage): self
    {
        $values = [];
        foreach ($arguments as $argument) {
            $match = [];
            if (preg_match('/^--(\w+)=(.+)$/s', $argument, $match) !== 1 || !str_contains($usage, "\n  --{$match[1]}=")) {
                throw new \RuntimeException("Bad option {$argument}. See --help.");
            }
            $values[$match[1]] = $match[2];
        }

        return new self($values);
    }
}
