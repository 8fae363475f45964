<?php

declare(strict_types=1);

namespace SLock\Command;

/**
 * One screen of `slock top`.
 *
 * @phpstan-import-type Lock from \SLock
 */
final class Frame
{
    private const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉'];

    public function __construct(
        private readonly int $height,
        private readonly int $width,
        private readonly bool $colour,
    ) {}

    /**
     * @param list<string> $warnings About processes that lock elsewhere.
     * @param list<Activity> $activities
     * @param list<Lock>|string $locks What is held now, or why that is unknown.
     * @return list<string>
     */
    public function draw(string $dsn, array $warnings, array $activities, array|string $locks): array
    {
        $acquired = array_sum(array_column($activities, 'acquiredPerSecond'));
        $title = sprintf('slock top  %s  %s locks/s  %s', Text::printable((string) gethostname()), number_format($acquired), Text::printable($dsn));
        $notes = array_map(fn(string $warning): string => $this->paint('33', Text::clip($warning, $this->width)), array_slice($warnings, 0, 2));
        $hot = $this->hot(array_slice($activities, 0, max(1, intdiv($this->height - 5, 2))));
        $held = is_string($locks) ? [Text::printable($locks)] : $this->held($locks, $this->height - count($notes) - count($hot) - 4);

        return array_slice([$this->paint('1', $title), ...$notes, '', ...$hot, '', ...$held], 0, $this->height);
    }

    /**
     * @param list<Activity> $activities
     * @return list<string>
     */
    private function hot(array $activities): array
    {
        $rows = [['NAME', 'VIA', 'LOCKS/S', 'BUSY', 'FAIL', 'HOLD', 'P99', 'WAIT/S']];
        foreach ($activities as $activity) {
            $rows[] = [
                $this->name($activity->name),
                $activity->backend,
                number_format($activity->acquiredPerSecond),
                sprintf('%.0F%%', 100 * $activity->contendedShare),
                (string) $activity->failed,
                Text::duration($activity->holdMean),
                Text::duration($activity->waitP99),
                Text::duration($activity->waiting),
            ];
        }
        $table = $this->table($rows, [2, 3, 4, 5, 6, 7]);
        $room = max(0, $this->width - Text::width($table[0]) - 2);
        // A full bar is at least one process waiting all the time, so a quiet host looks quiet.
        $full = max(1.0, $activities[0]->waiting ?? 0.0);
        $lines = [$this->heading($table[0])];
        foreach ($activities as $index => $activity) {
            $eighths = (int) ceil((8 * $room * max(0.0, $activity->waiting)) / $full);
            $bar = str_repeat('█', intdiv($eighths, 8)) . self::EIGHTHS[$eighths % 8];
            $lines[] = rtrim($table[$index + 1] . ' ' . $this->paint($activity->failed > 0 ? '31' : '33', $bar));
        }

        return $lines;
    }

    /**
     * @param list<Lock> $locks
     * @return list<string>
     */
    private function held(array $locks, int $room): array
    {
        usort($locks, self::mostWantedFirst(...));
        $rows = [['HELD NOW (' . count($locks) . ')', 'WAITERS', 'AGE', 'MODE', 'PID', 'TRACE', 'SCRIPT']];
        foreach (array_slice($locks, 0, max(0, $room)) as $lock) {
            $holder = $lock['holders'][0] ?? null;
            $rows[] = [
                $this->name((string) $lock['mutex']),
                (string) count($lock['waiters']),
                Text::duration($holder['age'] ?? null),
                $lock['mode'] === 'shared' ? 'shared ×' . count($lock['holders']) : $lock['mode'],
                (string) ($holder['pid'] ?? '-'),
                $this->name($holder['trace'] ?? '-'),
                basename($holder['script'] ?? '-'),
            ];
        }
        $table = $this->table($rows, [1, 2, 4]);

        return [$this->heading($table[0]), ...array_slice($table, 1)];
    }

    /**
     * @param Lock $a
     * @param Lock $b
     */
    private static function mostWantedFirst(array $a, array $b): int
    {
        return count($b['waiters']) <=> count($a['waiters']) ?: ($b['holders'][0]['age'] ?? 0.0) <=> ($a['holders'][0]['age'] ?? 0.0);
    }

    /**
     * @param list<list<string>> $rows
     * @param list<int> $numeric
     * @return list<string>
     */
    private function table(array $rows, array $numeric): array
    {
        return array_map(fn(string $line): string => Text::clip($line, $this->width), Text::table($rows, $numeric));
    }

    private function name(string $name): string
    {
        return Text::clip($name, min(60, max(8, intdiv($this->width, 5))));
    }

    private function heading(string $line): string
    {
        return $this->colour ? $this->paint('7', str_pad($line, $this->width)) : $line;
    }

    private function paint(string $style, string $text): string
    {
        return $this->colour ? "\e[{$style}m{$text}\e[0m" : $text;
    }
}
