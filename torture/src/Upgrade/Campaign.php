<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Testing\Child;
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
        /** @var array<int, Child> $running */
        $running = [];
        [$started, $passed] = [0, 0];
        while ($started < count($trials) || $running !== []) {
            for (; $started < count($trials) && count($running) < $jobs; $started++) {
                $running[$started] = Helper::start(Rollout::class, $trials[$started]);
            }
            usleep(50_000);
            foreach (array_filter($running, static fn(Child $child): bool => $child->speaks() || !$child->running()) as $index => $child) {
                $report = rtrim($child->finish());
                $passed += (int) ($child->wait() === 0);
                say(($child->wait() === 0 ? 'PASS' : 'FAIL') . " {$trials[$index]}: {$report}");
                unset($running[$index]);
            }
        }
        say("{$passed} of {$started} upgrades passed");

        return $passed === $started;
    }
}
