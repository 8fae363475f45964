<?php

declare(strict_types=1);

namespace App;

use Illuminate\Console\Scheduling\Schedule;
use Illuminate\Contracts\Console\Isolatable;
use Illuminate\Foundation\Console\Kernel;
use Illuminate\Support\Carbon;

/** Schedules the one task that the setting app.task names. A task says that it runs, and ends when it is told to. */
final class ConsoleKernel extends Kernel
{
    protected function commands(): void
    {
        if (interface_exists(Isolatable::class)) {
            $this->registerCommand(new IsolatedCommand());
        }
    }

    protected function schedule(Schedule $schedule): void
    {
        // All runs fall into one minute.
        Carbon::setTestNow('2030-01-01 12:00:00');
        $command = "sh -c 'echo $$ >> started; until [ -e finish ]; do sleep 0.02; done'";
        match (config('app.task')) {
            'closure' => $schedule->call(static fn(): array => [print "runs\n", fgets(STDIN)])->name('closure')->withoutOverlapping(),
            'command' => $schedule->exec($command)->withoutOverlapping(),
            'background' => $schedule->exec($command)->withoutOverlapping()->runInBackground(),
            'one server' => $schedule->call(static fn(): int => print "runs\n")->name('one server')->onOneServer(),
            null => null,
        };
    }
}
