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

    /** @var array<int, float> The same for stops of a lease or more. */
    private array $runsSince = [];

    /** The same for faults that let the servers forget, and for those that cut off the remote workers. */
    private float $remembersSince = -INF;
    private float $connectedSince = -INF;

    /** @var array<int, float> When each was last disturbed. */
    private array $disturbed = [];

    private float $outageBegan = INF;
    private float $outages = 0.0;

    public function __construct(private readonly Scenario $scenario) {}

    public function doom(int $pid): void
    {
        $this->doomed[$pid] = true;
    }

    public function bury(int $pid): void
    {
        unset($this->doomed[$pid], $this->restored[$pid], $this->disturbed[$pid], $this->runsSince[$pid]);
    }

    public function stop(int $pid, float $now, float $seconds): void
    {
        $this->restored[$pid] = INF;
        $this->disturbed[$pid] = $now;
        if ($seconds >= $this->scenario->lease()) {
            $this->runsSince[$pid] = INF;
        }
    }

    public function resume(int $pid, float $now): void
    {
        $this->restored[$pid] = $now;
        $this->runsSince[$pid] = min($this->runsSince[$pid] ?? -INF, $now);
    }

    public function disturbServers(Impact $impact, float $now): void
    {
        if ($impact === Impact::None) {
            return;
        }
        $this->restored[self::SERVERS] = INF;
        $this->outageBegan = $now;
        $this->remembersSince = $impact->forgets() ? INF : $this->remembersSince;
        $this->connectedSince = $impact->cutsOff() ? INF : $this->connectedSince;
    }

    public function restoreServers(float $now): void
    {
        $this->outages += max(0.0, $now - $this->outageBegan);
        $this->outageBegan = INF;
        $this->restored[self::SERVERS] = min($this->restored[self::SERVERS] ?? -INF, $now);
        $this->remembersSince = min($this->remembersSince, $now);
        $this->connectedSince = min($this->connectedSince, $now);
    }

    public function isDoomed(int $pid): bool
    {
        return isset($this->doomed[$pid]);
    }

    /** Whether the process or the servers had a fault whose effects can have lasted until that time. */
    public function touched(int $pid, float $since): bool
    {
        return ($this->restored[$pid] ?? -INF) >= $since - $this->scenario->lease()
            || ($this->restored[self::SERVERS] ?? -INF) >= $since - $this->scenario->recovery();
    }

    /** A grace period begins once a client has found the new master. */
    public function mayBeInGracePeriod(float $time): bool
    {
        return ($this->restored[self::SERVERS] ?? -INF) >= $time - $this->scenario->grace() - $this->scenario->lease();
    }

    /** Whether the holder has been stopped or cut off for a lease during the hold, or between its grant and its Enter. */
    public function wasAway(Hold $hold): bool
    {
        $back = max($this->runsSince[$hold->pid] ?? -INF, $hold->isRemote ? $this->connectedSince : -INF);

        return $back >= $hold->entered - ($this->scenario->lease() / 4);
    }

    /** Whether the servers may have forgotten the hold. It may date from before a stop that delayed its Enter. */
    public function forgot(Hold $hold): bool
    {
        $lease = $this->scenario->lease();
        $delayed = ($this->restored[$hold->pid] ?? -INF) >= $hold->entered - $lease;
        $began = $delayed ? min($hold->entered, $this->disturbed[$hold->pid]) : $hold->entered;

        return $this->remembersSince >= $began - $lease;
    }

    /** A clock that stands still while the servers are disturbed. */
    public function calm(float $now): float
    {
        return min($now, $this->outageBegan) - $this->outages;
    }
}
