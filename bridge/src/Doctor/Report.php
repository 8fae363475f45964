<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

/** What the doctor found. Cast it to a string for text, or give it to json_encode(). It has no credentials. */
final class Report
{
    /** False if any finding is a failure. Warnings don't count. */
    public readonly bool $healthy;

    /**
     * The first three are null if the settings are unusable.
     *
     * @param list<Group> $others Where the host's running processes lock.
     * @param list<Finding> $findings
     */
    public function __construct(
        public readonly ?string $backend,
        public readonly ?string $dsn,
        public readonly ?string $prefix,
        public readonly array $others,
        public readonly array $findings,
    ) {
        $this->healthy = !in_array(Finding::FAILURE, array_column($findings, 'level'), true);
    }

    public function __toString(): string
    {
        $lines = $this->dsn === null ? [] : ["This process locks on {$this->dsn} with the prefix \"{$this->prefix}\"."];
        foreach ($this->others as $group) {
            $lines[] = "  {$group}";
        }
        $lines[] = '';
        foreach ($this->findings as $finding) {
            $lines[] = sprintf('%-8s %-12s %s', $finding->level, $finding->check, $finding->message);
            if ($finding->mend !== null) {
                $lines[] = str_repeat(' ', 22) . $finding->mend;
            }
        }
        // Other processes and servers wrote some of this, and it must not control a terminal.
        $escape = static fn(string $line): string => addcslashes($line, "\0..\37\177..\377");

        return ltrim(implode("\n", array_map($escape, $lines))) . "\n";
    }
}
