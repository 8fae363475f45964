<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Checks durations on a busy machine: an upper bound grows by the Stalls since the watch was made. */
final class Stopwatch
{
    /** By now(). */
    public readonly float $started;

    private readonly Stalls $stalls;

    public function __construct()
    {
        $this->stalls = Stalls::read();
        $this->started = now();
    }

    /**
     * Call it before the processes that took part are waited for, because their accounts go with them.
     *
     * @param ?float $seconds Measured, perhaps by another process, while the watch ran. Default: the time since it started.
     */
    public function lasted(float $least, float $most, ?float $seconds = null): void
    {
        $seconds ??= now() - $this->started;
        $stalled = $seconds > $most ? Stalls::read()->since($this->stalls) : 0.0;
        lasted($least, $most + $stalled, $seconds);
    }
}
