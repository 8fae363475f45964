<?php

declare(strict_types=1);

namespace SLock\Bench\Report;

use SLock\Bench\Metric;
use SLock\Bench\Result;

/** The headline cases as an SVG of bar charts, each on its own linear scale from zero. */
final class Chart
{
    /** Rows of panels. */
    private const PANELS = [
        [['shm.request', Metric::Time], ['shm.unique', Metric::Time]],
        [['shm.crowd', Metric::Rate], ['shm.fair', Metric::Worst]],
        [['redis.solo', Metric::Time], ['redis.destructor', Metric::Time]],
        [['redis.crowd', Metric::Rate], ['redis.crowd', Metric::P99]],
        [['redlock.delay', Metric::Time], ['swoole.hot', Metric::Time]],
    ];

    private const PANEL_WIDTH = 480;
    private const LABEL_WIDTH = 135;
    private const BAR_WIDTH = 225;
    private const LINE = 22;
    private const HEADING = 48;

    /** @param array<string, Result> $results By name. */
    public static function draw(array $results): string
    {
        [$body, $top] = ['', 14];
        foreach (self::PANELS as $row) {
            $bars = 0;
            foreach (array_filter($row, static fn(array $panel): bool => isset($results[$panel[0]])) as $column => [$name, $metric]) {
                $left = 20 + ($column * self::PANEL_WIDTH);
                $body .= "<g transform=\"translate({$left} {$top})\">\n" . self::panel($results[$name], $metric) . "</g>\n";
                $bars = max($bars, count($results[$name]->figures));
            }
            $top += self::HEADING + ($bars * self::LINE) + 16;
        }
        $width = 20 + (2 * self::PANEL_WIDTH);

        return <<<SVG
            <svg xmlns="http://www.w3.org/2000/svg" width="{$width}" height="{$top}" viewBox="0 0 {$width} {$top}" role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
            <title>SLock beside other PHP locks</title>
            <rect width="{$width}" height="{$top}" fill="#fff"/>
            {$body}</svg>

            SVG;
    }

    private static function panel(Result $result, Metric $metric): string
    {
        $values = array_map(static fn(array $figures): float => $figures[$metric->value], $result->figures);
        $svg = self::text(0, 18, $result->title, 'font-size="13" font-weight="bold"');
        $svg .= self::text(0, 36, $metric->value . ($metric->higherIsBetter() ? ', longer is better' : ', shorter is better'), 'fill="#59636e"');
        $top = self::HEADING;
        foreach ($values as $label => $value) {
            $length = max(1, (int) round((self::BAR_WIDTH * $value) / max($values)));
            $colour = $label === 'SLock' ? '#0969da' : '#afb8c1';
            $svg .= self::text(self::LABEL_WIDTH - 8, $top + 12, $label, 'text-anchor="end"');
            $svg .= sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"15\" fill=\"%s\"/>\n", self::LABEL_WIDTH, $top, $length, $colour);
            $svg .= self::text(self::LABEL_WIDTH + $length + 6, $top + 12, $metric->format($value), 'text-anchor="start"');
            $top += self::LINE;
        }

        return $svg;
    }

    private static function text(int $x, int $y, string $text, string $attributes): string
    {
        return "<text x=\"{$x}\" y=\"{$y}\" {$attributes}>" . htmlspecialchars($text) . "</text>\n";
    }
}
