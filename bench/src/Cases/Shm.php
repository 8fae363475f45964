<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Scratch;

/** The shared-memory table. */
final class Shm
{
    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'shm.solo' => static fn(): Benchmark => self::solo('300 names', new Solo(300), 2.5),
            'shm.integers' => static fn(): Benchmark => self::solo('300 integer names', new Solo(300, '100000 + $i'), integers: true),
            'shm.unique' => static fn(): Benchmark => self::solo('names that never repeat', new Solo(300, '"job:" . md5("$i")', fresh: true)),
            'shm.rotation' => static fn(): Benchmark => self::solo('10,000 names in rotation', new Solo(10_000)),
            'shm.long' => static fn(): Benchmark => self::solo('300 names of 4 KB', new Solo(300, 'str_pad("$i", 4096, "x", STR_PAD_LEFT)')),
            'shm.object' => self::object(...),
            'shm.shared' => self::shared(...),
            'shm.all' => static fn(): Benchmark => LockAll::on('Shared memory', Servers::table(), 100),
            'shm.crowd' => self::crowd(...),
            'shm.fair' => self::fair(...),
        ];
    }

    private static function solo(string $names, Solo $measure, ?float $factor = null, bool $integers = false): Benchmark
    {
        return new Benchmark(
            "Shared memory: lock and release, {$names}",
            $measure,
            ['SLock' => Contenders::slock(Servers::table()), 'bare APCu' => Contenders::apcu($integers), 'APC class' => Contenders::apcClass()],
            [Target::beats('bare APCu', $factor)],
        );
    }

    private static function object(): Benchmark
    {
        $using = static fn(string $class): Contender => new Contender('', "\$lock = new {$class}(); \$lock->lock(\$name);", 'unset($lock);');

        return new Benchmark(
            'Shared memory: new object, lock and destructor',
            new Solo(300),
            ['SLock' => $using(\SLock::class), 'APC class' => $using(\SLock\Bench\ApcLock::class)],
            [Target::beats('APC class', 3)],
        );
    }

    private static function shared(): Benchmark
    {
        return new Benchmark(
            'Shared memory: shared lock and release',
            new Solo(300),
            ['SLock' => Contenders::slock(Servers::table(), 'lockShared'), 'flock(LOCK_SH)' => Contenders::flock(Scratch::file('lock'), 'LOCK_SH')],
            [Target::beats('flock(LOCK_SH)', 5)],
        );
    }

    private static function crowd(): Benchmark
    {
        return new Benchmark(
            'Shared memory: 8 workers on one name, no hold',
            new Crowd(8, seconds: 0.4, batch: 100),
            array_diff_key(self::waiters(), ['APC class' => true]),
            [Target::beats('flock', 2, Metric::Rate)],
        );
    }

    private static function fair(): Benchmark
    {
        return new Benchmark(
            'Shared memory: 8 workers, 1 ms hold, never away',
            new Crowd(8, hold: 1000),
            self::waiters(),
            [Target::reaches(0.8, Metric::Share), Target::within('sysvsem', 3, Metric::Worst)],
        );
    }

    /** @return array<string, Contender> */
    private static function waiters(): array
    {
        $key = random_int(1 << 20, 1 << 30);
        $semaphore = sem_get($key, 1, 0o600) ?: throw new \RuntimeException('Cannot make a System V semaphore.');
        register_shutdown_function(sem_remove(...), $semaphore);

        return [
            'SLock' => Contenders::slock(Servers::table()),
            'flock' => Contenders::flock(Scratch::file('lock')),
            'sysvsem' => Contenders::sysvsem($key),
            'APC class' => Contenders::apcClass(),
        ];
    }
}
