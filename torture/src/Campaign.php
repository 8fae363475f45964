<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Child;

use function SLock\Testing\say;

/** Runs several orders, each in a process of its own, and prints their reports and each library's total. */
final class Campaign
{
    /**
     * @param list<Order> $orders
     * @return bool Whether all passed.
     */
    public static function run(array $orders, int $jobs, ?Publication $publication): bool
    {
        /** @var array<string, Report> $totals */
        $totals = [];
        $passed = true;
        foreach (Helper::startEach(Run::class, $orders, $jobs) as $index => $child) {
            [$order, $report] = [$orders[$index], self::report($child)];
            say("{$order}\n{$report}");
            $publication?->publish($order->library, $order->scenario, $report);
            $passed = $passed && $report->isComplete() && ($report->violations === [] || $order->library !== Library::SLock);
            $totals[$order->library->name] ??= new Report();
            $totals[$order->library->name]->add($report);
        }
        foreach (count($orders) > 1 ? $totals : [] as $library => $total) {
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
