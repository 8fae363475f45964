<?php

declare(strict_types=1);

namespace SLock\Command;

use SLock\Bridge\Doctor\Finding;
use SLock\Bridge\Doctor\Host;
use SLock\Internal\Examiner;

/** Which back end `slock list` and `slock top` read, and whether the host's processes lock there. */
final class Source
{
    public readonly string $dsn;
    public readonly string $prefix;

    public function __construct(
        private readonly Examiner $examiner,
        private readonly bool $isFromSettings,
    ) {
        ['dsn' => $this->dsn, 'prefix' => $this->prefix] = $examiner->whereabouts();
    }

    /** @return list<string> */
    public function warnings(): array
    {
        $findings = (new Host($this->examiner, $this->isFromSettings))->findings();

        return array_column(array_filter($findings, static fn(Finding $finding): bool => $finding->level !== Finding::OK), 'message');
    }

    /** On stderr, so that a pipe gets only the list. */
    public function tell(): void
    {
        foreach (["Reading {$this->dsn} with the prefix \"{$this->prefix}\".", ...$this->warnings()] as $line) {
            Failure::say($line);
        }
    }
}
