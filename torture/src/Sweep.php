<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\TimeoutException;

use function SLock\Testing\now;

/** After the last worker has gone: every name can be taken, and nothing stays held. */
final class Sweep
{
    public static function main(Plan $plan): void
    {
        $lock = $plan->lock();
        $history = $plan->history();
        $deadline = now() + $plan->scenario->recovery() + $plan->scenario->grace() + 2;
        foreach (Plan::NAMES as $index => $name) {
            try {
                $lock->lock($name, max(0.5, $deadline - now()));
                $lock->clean();
            } catch (TimeoutException) {
                $history->add(Event::Violation, $index, Violation::Stuck->value);
            }
        }
        while ($plan->has('listing') && ($left = $lock->locks()) !== []) {
            if (now() > $deadline) {
                $history->add(Event::Violation, detail: Violation::Stuck->value);
                $plan->note('Still held: ' . json_encode($left, JSON_THROW_ON_ERROR));

                return;
            }
            usleep(50_000);
        }
    }
}
