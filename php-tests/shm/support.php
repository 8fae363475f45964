<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/../support/autoload.php';

/** Forked processes that have joined one name's queue in order. Each says its pid and the time once it has the lock. */
final class Crowd
{
    /** @var list<int> Oldest first. */
    public readonly array $pids;

    private readonly Child $parent;

    /** @param list<string> $wrapper */
    public function __construct(string $name, int $size, array $wrapper = [])
    {
        $code = <<<'PHP'
            [, $name, $size] = $argv;
            $lock = new_lock();
            for ($left = (int) $size; $left > 0; $left--) {
                $pid = pcntl_fork();
                if ($pid === 0) {
                    $lock->lock($name, 60);
                    echo getmypid() . ' ' . now() . "\n";
                    $lock->release($name);
                    posix_kill(getmypid(), SIGKILL);
                }
                SLock\Testing\until('it waits', fn() => in_array($pid, array_column($lock->inspect($name)['waiters'], 'pid')));
                $pids[] = $pid;
            }
            say(json_encode($pids));
            hear();
            PHP;
        $this->parent = new Child($code, [$name, $size], wrapper: $wrapper, lean: true);
        /** @var list<int> */
        $pids = json_decode($this->parent->read(), flags: JSON_THROW_ON_ERROR);
        $this->pids = $pids;
    }

    /** Signals some of them, and returns once those are stopped or dead. */
    public function signal(int $signal, int $offset, int $count): void
    {
        $pids = array_slice($this->pids, $offset, $count);
        foreach ($pids as $pid) {
            posix_kill($pid, $signal);
        }
        foreach ($pids as $pid) {
            until("{$pid} has stopped", static fn(): bool => preg_match('/\) [TZ] /', (string) file_get_contents("/proc/{$pid}/stat")) === 1);
        }
    }

    /** @return array{int, float} The next one to get the lock, and when it did. */
    public function next(): array
    {
        [$pid, $time] = explode(' ', $this->parent->read());

        return [(int) $pid, (float) $time];
    }

    /** @return list<array{int, float}> next(), that many times. */
    public function served(int $count): array
    {
        return array_map(fn(int $_): array => $this->next(), range(1, $count));
    }

    /** How often their threads have gone to sleep. */
    public function sleeps(): int
    {
        $total = 0;
        foreach ($this->pids as $pid) {
            foreach ((array) glob("/proc/{$pid}/task/*/status") as $status) {
                $total += (int) explode("\nvoluntary_ctxt_switches:", (string) file_get_contents((string) $status))[1];
            }
        }

        return $total;
    }

    public function stop(): void
    {
        $this->parent->stop();
    }
}

/**
 * A wrapper that runs PHP with SLock 0.3.0, from SLOCK_OLD_SO.
 *
 * @return list<string>
 */
function old_release(): array
{
    return Php::withLibrary((string) env('SLOCK_OLD_SO'));
}

function skip_unless_old_release(): void
{
    Skip::unless(env('SLOCK_OLD_SO') !== null, 'needs a build of SLock 0.3.0; set SLOCK_OLD_SO');
}

/** A peer that has locked so often that it leaves watching the table to a thread. */
function busy_worker(): Peer
{
    $worker = new Peer();
    $worker->lockAll(range(1, 100));
    $worker->clean();

    return $worker;
}

/** One of the 64-bit cells at the start of a table. */
function header_cell(string $table, int $index): int
{
    return (int) unpack('P', (string) file_get_contents($table, offset: 8 * $index, length: 8))[1];
}
