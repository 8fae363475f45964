<?php

declare(strict_types=1);

namespace SLock\Bench\Cases;

use SLock\Bench\Benchmark;
use SLock\Bench\Contender;
use SLock\Bench\Contenders;
use SLock\Bench\Measure\Crowd;
use SLock\Bench\Measure\Requests;
use SLock\Bench\Measure\Solo;
use SLock\Bench\Measure\Stampede;
use SLock\Bench\Measure\Syscalls;
use SLock\Bench\Metric;
use SLock\Bench\Servers;
use SLock\Bench\Target;
use SLock\Testing\Scratch;

use function SLock\Testing\env;

/** The shared-memory table. */
final class Shm
{
    /** @return array<string, \Closure(): Benchmark> */
    public static function all(): array
    {
        return [
            'shm.request' => self::request(...),
            'shm.syscalls' => self::syscalls(...),
            'shm.solo' => static fn(): Benchmark => self::solo('300 names', new Solo(300), 3),
            'shm.integers' => static fn(): Benchmark => self::solo('300 integer names', new Solo(300, '100000 + $i'), integers: true),
            'shm.unique' => static fn(): Benchmark => self::solo('names that never repeat', new Solo(300, '"job:" . md5("$i")', fresh: true), 1.5),
            'shm.rotation' => static fn(): Benchmark => self::solo('10,000 names in rotation', new Solo(10_000)),
            'shm.long' => static fn(): Benchmark => self::solo('300 names of 4 KB', new Solo(300, 'str_pad("$i", 4096, "x", STR_PAD_LEFT)'), 1),
            'shm.object' => self::object(...),
            'shm.shared' => self::shared(...),
            'shm.all' => static fn(): Benchmark => LockAll::on('Shared memory', Servers::table(), new Solo(100), 1),
            'shm.crowd' => self::crowd(...),
            'shm.fair' => self::fair(...),
            'shm.queue' => static fn(): Benchmark => self::queue(3000, 6),
            'shm.long-queue' => static fn(): Benchmark => self::queue(5000, 30),
            'shm.idle' => self::idle(...),
        ];
    }

    private static function request(): Benchmark
    {
        return new Benchmark(
            'Shared memory: one new name in an FPM request',
            new Requests(whole: false),
            ['SLock' => Contenders::slock(null), 'APC class' => Contenders::apcClass(), 'bare APCu' => Contenders::apcu(), Benchmark::BASELINE => new Contender('', '')],
            [Target::beats('APC class', 2), Target::beats('bare APCu', null)],
            'Each request makes an object, locks a name like `order:123` that the worker has never seen, releases it and destroys the object.',
        );
    }

    private static function syscalls(): Benchmark
    {
        return new Benchmark(
            'Shared memory: system calls for one new name in an FPM request',
            new Syscalls(),
            ['SLock' => Contenders::slock(null), 'APC class' => Contenders::apcClass()],
            [Target::atMost(0, Metric::Syscalls)],
        );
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
        $swoole = env('SWOOLE_SO') === null ? [] : ['Swoole\Lock' => Contenders::swooleLock()];

        return new Benchmark(
            'Shared memory: 8 workers on one name, no hold',
            new Crowd(8, seconds: 0.4, batch: 100, rounds: 7),
            [...array_diff_key(self::waiters(), ['APC class' => true]), ...$swoole],
            [Target::beats('flock', 2, Metric::Rate), ...($swoole === [] ? [] : [Target::beats('Swoole\Lock', 1, Metric::Rate)])],
        );
    }

    private static function queue(int $processes, int $timeout): Benchmark
    {
        return new Benchmark(
            'Shared memory: ' . number_format($processes) . " processes queue for 1 ms each, with a timeout of {$timeout} s",
            new Stampede($processes),
            ['SLock' => Contenders::slock(Servers::table(), options: "timeout: {$timeout}"), 'flock' => Contenders::flock(Scratch::file('lock'))],
            [Target::within('flock', 1.2), Target::atMost(0, Metric::TimedOut)],
        );
    }

    private static function idle(): Benchmark
    {
        return new Benchmark(
            'Shared memory: 1,000 processes wait for one name',
            new Stampede(1000, idle: true),
            ['SLock' => Contenders::slock(Servers::table()), 'flock' => Contenders::flock(Scratch::file('lock'))],
            [Target::atMost(0.02, Metric::Cores)],
        );
    }

    private static function fair(): Benchmark
    {
        return new Benchmark(
            'Shared memory: 8 workers, 1 ms hold, never away',
            new Crowd(8, hold: 1000, seconds: 1.5),
            self::waiters(),
            [Target::atLeast(0.8, Metric::Share), Target::within('sysvsem', 3, Metric::Worst)],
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
