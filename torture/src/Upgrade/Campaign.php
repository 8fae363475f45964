<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Torture\Helper;

use function SLock\Testing\say;

/** Runs several trials, each in a process of its own, and prints how each went. */
final class Campaign
{
    /**
     * @param list<Trial> $trials
     * @return bool Whether all passed.
     */
    public static function run(array $trials, int $jobs): bool
    {
        $passed = 0;
        foreach (Helper::startEach(Rollout::class, $trials, $jobs) as $index => $child) {
            $report = rtrim($child->finish());
            $passed += (int) ($child->wait() === 0);
            say(($child->wait() === 0 ? 'PASS' : 'FAIL') . " {$trials[$index]}: {$report}");
        }
        say("{$passed} of " . count($trials) . ' upgrades passed');

        return $passed === count($trials);
    }
}
