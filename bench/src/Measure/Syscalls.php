<?php

declare(strict_types=1);

namespace SLock\Bench\Measure;

use SLock\Bench\Contender;
use SLock\Bench\Metric;
use SLock\Bench\Names;
use SLock\Bench\Skipped;
use SLock\Testing\Fpm;
use SLock\Testing\Process;
use SLock\Testing\Scratch;

use function SLock\Testing\which;

/** The system calls that a lock adds to the request's thread in a warm FPM worker. */
final class Syscalls implements Measure
{
    private const REQUESTS = 100;

    private readonly Fpm $fpm;

    public function __construct()
    {
        if (which('strace') === null) {
            throw new Skipped('strace is not installed');
        }
        $this->fpm = Requests::pool();
    }

    public function prepare(Contender $contender): \Closure
    {
        $scripts = array_map(
            static fn(Contender $one): string => Scratch::file('request.php', $one->timedScript('$_GET["name"]')),
            [$contender, new Contender('', '', load: $contender->load)],
        );
        array_map($this->count(...), $scripts);

        return fn(): array => [Metric::Syscalls->value => max(0.0, ($this->count($scripts[0]) - $this->count($scripts[1])) / self::REQUESTS)];
    }

    public function method(): string
    {
        return 'strace';
    }

    public function rounds(): int
    {
        return 5;
    }

    public function finish(): void
    {
        $this->fpm->stop();
    }

    /** Counts between two accepts, so that it does not matter where strace found and left the worker. */
    private function count(string $script): int
    {
        $log = Scratch::file('calls');
        $strace = new Process(['strace', '-o', $log, '-p', $this->fpm->run('echo getmypid();')->finish()]);
        $greeting = $strace->read();
        if (!str_contains($greeting, 'attached')) {
            throw new Skipped("strace cannot attach: {$greeting}");
        }
        for ($sent = 0; $sent < self::REQUESTS + 3; $sent++) {
            Requests::send($this->fpm, $script, Names::order());
        }
        $strace->signal(SIGINT);
        $strace->finish();
        $strace->stop();
        $requests = preg_split('/^accept4?\(/m', (string) file_get_contents($log)) ?: [];
        if (count($requests) < self::REQUESTS + 3) {
            throw new \RuntimeException('strace saw too few requests.');
        }

        return substr_count(implode('', array_slice($requests, 2, self::REQUESTS)), "\n");
    }
}
