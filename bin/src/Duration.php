<?php

declare(strict_types=1);

namespace SLock\Command;

/** Times as the command's options spell them. */
final class Duration
{
    private const UNITS = ['' => 1.0, 'ms' => 0.001, 's' => 1.0, 'm' => 60.0, 'min' => 60.0, 'h' => 3600.0, 'd' => 86_400.0];

    /** The seconds in `2.5`, `2.5s`, `250ms`, `5min`, `2h` or `inf`; null for anything else. */
    public static function parse(string $text): ?float
    {
        $text = trim($text);
        $number = rtrim($text, 'a..z ');
        $unit = self::UNITS[ltrim(substr($text, strlen($number)))] ?? null;

        return match (true) {
            strtolower($text) === 'inf' => INF,
            is_numeric($number) && $unit !== null => (float) $number * $unit,
            default => null,
        };
    }
}
