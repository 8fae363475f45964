<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;

/** A way to put a contender to work. */
interface Measure
{
    /** @return \Closure(): array<string, float> Runs one round, and returns its figures by metric. */
    public function prepare(Contender $contender): \Closure;

    /** Its name in the table of methods in docs/benchmarks.md. */
    public function method(): string;

    public function rounds(): int;

    /** Ends what prepare() started. */
    public function finish(): void;
}
