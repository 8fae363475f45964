<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The faults that the history has shown so far, which decide what may be excused. */
final class Disturbances
{
    private const SERVERS = 0;

    /** @var array<int, true> By pid. */
    private array $doomed = [];

    /** @var array<int, float> When each process, or SERVERS, was last restored; INF while disturbed. */
    private array $restored = [];

    /** The same for faults that let the servers forget. */
    private float $remembersSince = -INF;

    /** @var array<int, float> When each was last disturbed. */
    private array $disturbed = [];

    private float $outageBegan = INF;
    private float $outages = 0.0;

    public function __construct(private readonly float $lease) {}

    public function doom(int $pid): void
    {
        $this->doomed[$pid] = true;
    }

    public function bury(int $pid): void
    {
        unset($this->doomed[$pid], $this->restored[$pid], $this->disturbed[$pid]);
    }

    public function disturb(int $pid, bool $forgets, float $now): void
    {
        $this->restored[$pid] = INF;
        $this->disturbed[$pid] = $now;
        if ($pid === self::SERVERS) {
            $this->outageBegan = $now;
            $this->remembersSince = $forgets ? INF : $this->remembersSince;
        }
    }

    public function restore(int $pid, float $now): void
    {
        $this->restored[$pid] = $now;
        if ($pid === self::SERVERS) {
            $this->outages += $now - $this->outageBegan;
            $this->outageBegan = INF;
            $this->remembersSince = min($this->remembersSince, $now);
        }
    }

    public function isDoomed(int $pid): bool
    {
        return isset($this->doomed[$pid]);
    }

    /** Whether the process or the servers had a fault since a lease before that time. */
    public function touched(int $pid, float $since): bool
    {
        return max($this->restored[$pid] ?? -INF, $this->restored[self::SERVERS] ?? -INF) >= $since - $this->lease;
    }

    /** Whether the servers may have forgotten the hold. It may date from before a stop that delayed its Enter. */
    public function forgot(Hold $hold): bool
    {
        $delayed = ($this->restored[$hold->pid] ?? -INF) >= $hold->entered - $this->lease;
        $began = $delayed ? min($hold->entered, $this->disturbed[$hold->pid]) : $hold->entered;

        return $this->remembersSince >= $began - $this->lease;
    }

    /** A clock that stands still while the servers are disturbed. */
    public function calm(float $now): float
    {
        return min($now, $this->outageBegan) - $this->outages;
    }
}
