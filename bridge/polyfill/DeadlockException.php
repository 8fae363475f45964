<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

namespace SLock;

/** The wait could never end. */
class DeadlockException extends Exception
{
    public int|string|null $mutex = null;

    /** @var list<int|string> */
    public array $cycle = [];

    public function __toString(): string
    {
        return parent::__toString() . "\nCycle: " . (string) json_encode($this->cycle, JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES);
    }
}
