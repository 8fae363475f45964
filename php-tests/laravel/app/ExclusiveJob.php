<?php

declare(strict_types=1);

namespace App;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Cache\Lock;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Foundation\Bus\Dispatchable;
use Illuminate\Queue\InteractsWithQueue;
use Illuminate\Queue\Middleware\WithoutOverlapping;
use Illuminate\Support\Facades\Cache;

/** Takes locks in each way that a job does, then ends as its input says. */
final class ExclusiveJob implements ShouldQueue
{
    use Dispatchable;
    use InteractsWithQueue;
    use Queueable;

    /** Outlives the job's stack, as a service's property does. */
    private static Lock $property;

    /** @return list<WithoutOverlapping> */
    public function middleware(): array
    {
        return [new WithoutOverlapping('key')];
    }

    public function handle(): void
    {
        Cache::lock('left on purpose', 600)->get();
        $local = Cache::lock('local');
        $local->get();
        self::$property = Cache::lock('property');
        self::$property->get();
        Cache::lock('callback', 0, 'owner')->get(static function (): void {
            echo "exclusive job runs\n";
            if (fgets(STDIN) === "exit\n") {
                exit(3);
            }
        });
        $local->release();
        self::$property->release();
    }
}
