<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A wall clock that a test can step, as NTP or a resumed virtual machine does. Needs cc. */
final class WallClock
{
    /** The file OFFSET is a link whose target is the number of seconds. Nothing here allocates, because allocators read the clock. */
    private const SOURCE = <<<'C'
        #include <stdlib.h>
        #include <sys/syscall.h>
        #include <sys/time.h>
        #include <time.h>
        #include <unistd.h>

        int clock_gettime(clockid_t clock, struct timespec *now) {
            char offset[24] = "";
            int status = syscall(SYS_clock_gettime, clock, now);
            if ((clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) && readlink(OFFSET, offset, 23) > 0) {
                now->tv_sec += atol(offset);
            }
            return status;
        }

        int gettimeofday(struct timeval *restrict result, void *restrict zone) {
            struct timespec now;
            clock_gettime(CLOCK_REALTIME, &now);
            *result = (struct timeval) {now.tv_sec, now.tv_nsec / 1000};
            return 0;
        }

        time_t time(time_t *result) {
            struct timespec now;
            clock_gettime(CLOCK_REALTIME, &now);
            return result ? *result = now.tv_sec : now.tv_sec;
        }
        C;

    private readonly string $dir;
    private int $offset = 0;

    public function __construct()
    {
        $this->dir = Scratch::dir();
        $source = Scratch::file('clock.c', self::SOURCE);
        Process::run(['cc', '-shared', '-fPIC', "-DOFFSET=\"{$this->dir}/offset\"", '-o', "{$this->dir}/clock.so", '-x', 'c', $source]);
    }

    /**
     * The processes that this call starts read this clock.
     *
     * @template T
     * @param callable(): T $start
     * @return T
     */
    public function govern(callable $start): mixed
    {
        $before = (string) getenv('LD_PRELOAD');
        putenv("LD_PRELOAD={$this->dir}/clock.so {$before}");
        try {
            return $start();
        } finally {
            putenv("LD_PRELOAD={$before}");
        }
    }

    public function step(int $seconds): void
    {
        $this->offset += $seconds;
        symlink((string) $this->offset, "{$this->dir}/next");
        rename("{$this->dir}/next", "{$this->dir}/offset");
    }
}
