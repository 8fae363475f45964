<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Target;

/** lockAll() and clean() against loops of lock() and release() over the same names. */
final class LockAll
{
    /** @param float $gain How many times faster than the loop 100 names are to be. */
    public static function on(string $backend, string $dsn, Solo $measure, float $gain): Benchmark
    {
        $contenders = [];
        $targets = [];
        foreach ([100, 2] as $size) {
            $setup = Contenders::newSlock($dsn) . "\$set = array_map(fn(\$n) => 'account:' . crc32(\"\$n\"), range(1, {$size}));";
            $contenders["lockAll of {$size}"] = new Contender($setup, '$lock->lockAll($set);', '$lock->clean();', $size);
            $contenders["loop of {$size}"] = new Contender($setup, 'foreach ($set as $one) { $lock->lock($one); }', 'foreach ($set as $one) { $lock->release($one); }', $size);
            $targets[] = Target::beats("loop of {$size}", $size === 100 ? $gain : 1, subject: "lockAll of {$size}");
        }

        return new Benchmark("{$backend}: several locks at once, time per name", $measure, $contenders, $targets, '`lockAll()` and `clean()`, beside loops of `lock()` and `release()`.');
    }
}
