<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The pipe whose closing tells a helper process to end. */
final class Input
{
    /** Waits that many seconds at most. */
    public static function staysOpen(float $seconds): bool
    {
        [$input, $none] = [[STDIN], null];

        return stream_select($input, $none, $none, 0, max(0, (int) ($seconds * 1e6))) === 0;
    }
}
