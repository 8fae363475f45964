<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\FastCgiRequest;

/** Sends FPM one request after another, each of which runs a Worker for a while. */
final class Visitor
{
    /** Runs until its input closes. */
    public static function main(Plan $plan, int $port): void
    {
        for ($serial = -1; Input::staysOpen(0.002); $serial--) {
            (new FastCgiRequest($port, dirname(__DIR__) . '/requests/work.php', ['plan' => Helper::encode($plan), 'serial' => $serial]))->finish();
        }
    }
}
