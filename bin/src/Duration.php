<?php

declare(strict_types=1);

namespace SLock\Command;

/** Times as the command's options spell them. */
final class Duration
{
    /** The seconds in `2.5`, `2.5s`, `250ms` or `inf`; null for anything else. */
    public static function parse(string $text): ?float
    {
        $text = trim($text);
        $number = preg_replace('/m?s\z/', '', $text);

        return match (true) {
            strtolower($text) === 'inf' => INF,
            is_numeric($number) => (float) $number / (str_ends_with($text, 'ms') ? 1000 : 1),
            default => null,
        };
    }
}
