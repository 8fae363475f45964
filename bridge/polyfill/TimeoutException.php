<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

namespace SLock;

/** The wait ran out. */
class TimeoutException extends Exception
{
    public int|string|null $mutex = null;

    /** @var array{pid: ?int, host: ?string, script: ?string, trace: ?string, age: ?float, remaining: ?float}|null */
    public ?array $holder = null;

    public function __toString(): string
    {
        return parent::__toString() . "\nWaited for: " . (string) json_encode($this->mutex, JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES);
    }
}
