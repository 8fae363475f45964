<?php

// Loaded only where the extension is missing. A test compares it with the extension.

declare(strict_types=1);

namespace SLock;

/** A hold ended before its release. */
class LostException extends Exception
{
    public int|string|null $mutex = null;
}
