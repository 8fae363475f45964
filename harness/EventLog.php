<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Points this process's slock.log at a new file, and reads it. */
final class EventLog
{
    public readonly string $path;

    public function __construct()
    {
        $this->path = Scratch::dir() . '/events.log';
        ini_set('slock.log', $this->path);
    }

    /** @return list<array<string, mixed>> Throws if a line is not JSON. */
    public function events(): array
    {
        return array_map(static fn(string $line): array => json_decode($line, true, flags: JSON_THROW_ON_ERROR), file($this->path));
    }
}
