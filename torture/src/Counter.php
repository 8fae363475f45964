<?php

declare(strict_types=1);

namespace SLock\Torture;

/** The data that the lock guards: one number for each name, which holders read and then write one higher. */
interface Counter
{
    /** The answer to a holder whose fence is stale. */
    public const REFUSED = -1;

    public function read(int $name, int $fence): int;

    /** Returns the value, or REFUSED. */
    public function write(int $name, int $fence, int $value): int;
}
