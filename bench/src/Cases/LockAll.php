<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Target;

/** lockAll() against a loop of lock() over the same names. */
final class LockAll
{
    public static function on(string $backend, string $dsn, int $turnsPerPass): Benchmark
    {
        $contenders = [];
        $targets = [];
        foreach ([2, 100] as $size) {
            $setup = Contenders::newSlock($dsn) . "\$set = array_map(fn(\$n) => 'account:' . crc32(\"\$n\"), range(1, {$size}));";
            $contenders["lockAll of {$size}"] = new Contender($setup, '$lock->lockAll($set);', '$lock->clean();', $size);
            $contenders["loop of {$size}"] = new Contender($setup, 'foreach ($set as $one) { $lock->lock($one); }', '$lock->clean();', $size);
            $targets[] = Target::within("loop of {$size}", 1, subject: "lockAll of {$size}");
        }
        $targets[] = Target::within('lockAll of 2', 1.5, subject: 'lockAll of 100');

        return new Benchmark("{$backend}: several locks and clean(), time per name", new Solo($turnsPerPass), $contenders, $targets);
    }
}
