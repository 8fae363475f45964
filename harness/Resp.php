<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Finds the boundaries of values in Redis's protocol, versions 2 and 3. */
final class Resp
{
    /** @return array{list<string>, string} The whole values at the start of the bytes, and the rest. */
    public static function split(string $bytes): array
    {
        $values = [];
        for ($start = 0; ($end = self::end($bytes, $start)) !== null; $start = $end) {
            $values[] = substr($bytes, $start, $end - $start);
        }

        return [$values, substr($bytes, $start)];
    }

    /** The name of a command, in capitals. */
    public static function name(string $command): string
    {
        return strtoupper(explode("\r\n", $command, 4)[2] ?? '');
    }

    /** Where the value at that offset ends; null if it is incomplete. */
    private static function end(string $bytes, int $at): ?int
    {
        for ($pending = 1; $pending > 0; $pending--) {
            $lineEnd = $at < strlen($bytes) ? strpos($bytes, "\r\n", $at) : false;
            if ($lineEnd === false) {
                return null;
            }
            $count = (int) substr($bytes, $at + 1, $lineEnd - $at - 1);
            $pending += match ($bytes[$at]) {
                '*', '>', '~' => max(0, $count),
                '%' => 2 * $count,
                default => 0,
            };
            $at = $lineEnd + 2 + ($count >= 0 && str_contains('$=!', $bytes[$at]) ? $count + 2 : 0);
        }

        return $at <= strlen($bytes) ? $at : null;
    }
}
