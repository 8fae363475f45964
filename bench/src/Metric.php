<?php

declare(strict_types=1);

namespace SLock\Bench;

/** Something measured. Times are in seconds. */
enum Metric: string
{
    case Time = 'time';
    case Process = 'whole process';
    case Rate = 'holds/s';
    case Holds = 'holds';
    case P99 = 'p99 wait';
    case Worst = 'worst wait';
    case RequestP99 = 'p99 request';
    case RequestMedian = 'median request';
    case LostUpdates = 'lost updates';
    case Rebuilds = 'rebuilds';
    case Share = 'least/most served';
    case Stall = 'longest stall';
    case TimedOut = 'timed out';
    case Overtook = 'out of order';
    case Cores = 'cores busy';
    case Syscalls = 'system calls';

    public function higherIsBetter(): bool
    {
        return in_array($this, [self::Rate, self::Holds, self::Share], true);
    }

    public function countsFailures(): bool
    {
        return in_array($this, [self::TimedOut, self::Overtook, self::LostUpdates, self::Rebuilds], true);
    }

    public function format(float $value): string
    {
        return match (true) {
            $this === self::Share, $this === self::Syscalls => sprintf('%.2f', $value),
            $this === self::Cores => sprintf('%.3f', $value),
            $this === self::Rate, $this === self::Holds, $this->countsFailures() => $value >= 1e6 ? self::digits($value / 1e6) . ' M' : number_format($value),
            $value < 1e-6 => self::digits($value * 1e9) . ' ns',
            $value < 1e-3 => self::digits($value * 1e6) . ' µs',
            $value < 1.0 => self::digits($value * 1e3) . ' ms',
            default => self::digits($value) . ' s',
        };
    }

    /** About three significant digits. */
    public static function digits(float $value): string
    {
        return number_format($value, (int) ($value < 100) + (int) ($value < 10));
    }
}
