<?php

declare(strict_types=1);

namespace SLock\Bridge\Doctor;

/**
 * A running FPM pool. The titles of FPM's processes name the pool and the configuration file.
 *
 * @internal
 */
final class FpmPool
{
    /** As in FPM. */
    private const DEEPEST_INCLUDE = 5;

    private function __construct(
        public readonly string $name,
        public readonly int $master,
    ) {}

    /** Null unless that process is a worker. */
    public static function of(int $pid): ?self
    {
        $name = self::find('/^php-fpm[^\0]*: pool ([!-~]+)/', "/proc/{$pid}/cmdline");

        return $name === null ? null : new self($name, (int) self::find('/^PPid:\s*(\d+)/m', "/proc/{$pid}/status"));
    }

    /** Its pm.max_children; null if that can't be read. */
    public function size(): ?int
    {
        $file = self::find('/: master process \(([^\0]*)\)/', "/proc/{$this->master}/cmdline");

        return $file === null ? null : $this->sizeIn($file, 0);
    }

    private function sizeIn(string $file, int $depth): ?int
    {
        [$size, $isInside] = [null, false];
        foreach ($depth > self::DEEPEST_INCLUDE ? [] : (@file($file) ?: []) as $line) {
            $parts = array_map(static fn(string $part): string => trim($part, " \t\r\n\"'"), explode('=', explode(';', $line)[0], 2));
            if (str_starts_with($parts[0], '[')) {
                $isInside = strcasecmp($parts[0], "[{$this->name}]") === 0;
            } elseif ($parts[0] === 'pm.max_children' && $isInside) {
                $size = (int) ($parts[1] ?? 0) ?: null;
            } elseif ($parts[0] === 'include') {
                $pattern = $parts[1] ?? '';
                foreach (@glob(str_starts_with($pattern, '/') ? $pattern : PHP_PREFIX . "/{$pattern}") ?: [] as $included) {
                    $size = $this->sizeIn($included, $depth + 1) ?? $size;
                }
            }
        }

        return $size;
    }

    /** @param non-empty-string $pattern */
    private static function find(string $pattern, string $file): ?string
    {
        $match = [];

        return preg_match($pattern, (string) @file_get_contents($file), $match) === 1 ? $match[1] : null;
    }
}
