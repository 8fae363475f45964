<?php

declare(strict_types=1);

namespace SLock\Command;

/** Formats for terminals and pipes. Lock names and trace ids are anyone's bytes, and must stay text. */
final class Text
{
    private const UTF8 = '[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}';

    /** Writes control characters, invisible ones and bytes that are not UTF-8 as \xNN. */
    public static function printable(string $text): string
    {
        return (string) preg_replace_callback(
            '/' . self::UTF8 . '|[^ -~]/',
            static fn(array $match): string => preg_match('/^[^\p{C}\p{Zl}\p{Zp}]\z/u', $match[0]) === 1
                ? $match[0]
                : '\x' . implode('\x', str_split(bin2hex($match[0]), 2)),
            $text,
        );
    }

    /** One line of JSON, in which an infinite number is the string "inf". */
    public static function json(mixed $value): string
    {
        if (is_array($value)) {
            array_walk_recursive($value, static function (mixed &$leaf): void {
                if ($leaf === INF) {
                    $leaf = 'inf';
                }
            });
        }
        $json = json_encode($value, JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE | JSON_UNESCAPED_SLASHES);

        return str_replace("\x7f", '\u007f', $json) . "\n";
    }

    public static function duration(?float $seconds): string
    {
        return match (true) {
            $seconds === null => '-',
            $seconds === INF => 'inf',
            $seconds <= 0 => '0',
            $seconds < 0.001 => sprintf('%.0Fµs', $seconds * 1e6),
            $seconds < 1 => sprintf('%.1Fms', $seconds * 1e3),
            $seconds < 120 => sprintf('%.1Fs', $seconds),
            $seconds < 7200 => sprintf('%.0Fm', $seconds / 60),
            default => sprintf('%.0Fh', $seconds / 3600),
        };
    }

    /**
     * Lines up the cells. One wider than 60 columns pushes its own row along, not every row.
     *
     * @param list<list<string>> $rows
     * @param list<int> $numeric The columns to align right.
     * @return list<string>
     */
    public static function table(array $rows, array $numeric): array
    {
        $rows = array_map(static fn(array $row): array => array_map(self::printable(...), $row), $rows);
        $widths = [];
        foreach ($rows as $row) {
            foreach ($row as $column => $cell) {
                $widths[$column] = max($widths[$column] ?? 0, min(60, self::width($cell)));
            }
        }
        $lines = [];
        foreach ($rows as $row) {
            $line = '';
            foreach ($row as $column => $cell) {
                $padding = str_repeat(' ', max(0, $widths[$column] - self::width($cell)));
                $line .= (in_array($column, $numeric, true) ? $padding . $cell : $cell . $padding) . '  ';
            }
            $lines[] = rtrim($line, ' ');
        }

        return $lines;
    }

    /** @param list<string> $lines */
    public static function lines(array $lines): string
    {
        return implode("\n", $lines) . "\n";
    }

    /** Printable text of at most that many characters. */
    public static function clip(string $text, int $length): string
    {
        return (string) preg_replace('/^(.{' . ($length - 1) . '}).{2,}/u', '$1…', self::printable($text));
    }

    public static function width(string $printable): int
    {
        return function_exists('mb_strwidth') ? mb_strwidth($printable, 'UTF-8') : strlen((string) preg_replace('/./u', '.', $printable));
    }
}
