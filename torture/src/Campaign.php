<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Child;

use function SLock\Testing\say;

/** Runs several orders, each in a process of its own, and prints their reports and each library's total. */
final class Campaign
{
    /**
     * @param list<Order> $waiting
     * @return bool Whether all passed.
     */
    public static function run(array $waiting, int $jobs, ?Publication $publication): bool
    {
        /** @var array<int, array{Order, Child}> $running */
        $running = [];
        /** @var array<string, Report> $totals */
        $totals = [];
        [$passed, $several] = [true, count($waiting) > 1];
        while ($waiting !== [] || $running !== []) {
            while (count($running) < $jobs && ($order = array_shift($waiting)) !== null) {
                $running[] = [$order, Helper::start(Run::class, $order)];
            }
            usleep(50_000);
            foreach (array_filter($running, static fn(array $run): bool => $run[1]->speaks() || !$run[1]->running()) as $index => [$order, $child]) {
                $report = self::report($child);
                say("{$order}\n{$report}");
                $publication?->publish($order->library, $order->scenario, $report);
                $passed = $passed && $report->isComplete() && ($report->violations === [] || $order->library !== Library::SLock);
                $totals[$order->library->name] ??= new Report();
                $totals[$order->library->name]->add($report);
                unset($running[$index]);
            }
        }
        foreach ($several ? $totals : [] as $library => $total) {
            say("{$library} in all: {$total->summary()}");
        }

        return $passed;
    }

    private static function report(Child $run): Report
    {
        $output = $run->finish();
        $run->stop();
        $report = ctype_xdigit(trim($output)) ? Helper::decode(trim($output)) : null;
        if (!$report instanceof Report) {
            $report = new Report();
            $report->endedEarly = $output;
        }

        return $report;
    }
}
