<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\Testing\Backend;
use SLock\Testing\Child;
use SLock\Testing\Php;
use SLock\Torture\Helper;

use function SLock\Testing\now;
use function SLock\Testing\same;
use function SLock\Testing\say;
use function SLock\Testing\until;

/** One trial: starts its servers and old workers, and replaces the workers one at a time while they all work. */
final class Rollout
{
    /** Each mix of versions runs for at least this many seconds, and until each worker has had this many holds. */
    private const STAGE_SECONDS = 0.3;
    private const STAGE_HOLDS = 25;

    /** While both versions run, a stage also lasts until names have gone from one to the other this often. */
    private const STAGE_HANDOVERS = 10;

    private readonly Witness $witness;

    /** @var array<int, Child> */
    private array $workers;

    /** @var array<int, Pool> */
    private readonly array $pools;

    private function __construct(private readonly Trial $trial)
    {
        $this->witness = new Witness($trial);
        $this->pools = [new Pool($trial), new Pool($trial)];
        $this->workers = [$this->startWorker($trial->oldLibrary), $this->startWorker($trial->oldLibrary)];
    }

    /** Prints the result, and exits with 1 if a check fails. */
    public static function main(Trial $trial): void
    {
        // Both versions get one DSN, as they would from one php.ini, and with the default grace period.
        putenv('SLOCK_TEST_NO_GRACE=1');
        try {
            Backend::choose($trial->backend, Backend::start($trial->backend));
            say($trial->isRolling ? (new self($trial))->run() : self::runStopped($trial));
        } catch (\RuntimeException|\AssertionError $failure) {
            say($failure->getMessage());
            exit(1);
        }
    }

    private static function runStopped(Trial $trial): string
    {
        (new DetachedHolds($trial))->checkCarriedOver();

        return 'its detached holds, tokens and fences carried over';
    }

    private function run(): string
    {
        $upgraded = 0;
        $this->stage($upgraded);
        $detached = Backend::has('leases') ? new DetachedHolds($this->trial) : null;
        foreach ($this->pools as $place => $pool) {
            self::stopWorker($this->workers[$place]);
            $this->workers[$place] = $this->startWorker($this->trial->newLibrary);
            $this->stage(++$upgraded);
            $pool->upgrade();
            $this->stage(++$upgraded);
        }
        $detached?->checkCarriedOver();
        $detached?->checkOldVersionRespectsNewHolds();
        array_map(static fn(Pool $pool) => $pool->drain(), $this->pools);
        array_map(self::stopWorker(...), $this->workers);
        $this->witness->check();

        return sprintf('%d holds, %d handovers between the versions', $this->witness->report->holds, $this->witness->handovers);
    }

    /** Lets the workers work, and checks that so many of them run the new version. */
    private function stage(int $upgraded): void
    {
        $pids = [...array_map(static fn(Child $worker): int => $worker->pid, $this->workers), ...array_map(static fn(Pool $pool): int => $pool->worker(), $this->pools)];
        $this->witness->check();
        $before = array_combine($pids, array_map($this->witness->holdsOf(...), $pids));
        $end = now() + self::STAGE_SECONDS;
        $handovers = $upgraded > 0 && $upgraded < count($pids) ? $this->witness->handovers + self::STAGE_HANDOVERS : 0;
        until("every worker gets locks, with {$upgraded} upgraded", function () use ($before, $end, $handovers): bool {
            array_map(static fn(Pool $pool) => $pool->visit(), $this->pools);
            $this->witness->check();
            $behind = fn(int $holds, int $pid): bool => $this->witness->holdsOf($pid) < $holds + self::STAGE_HOLDS;

            return now() > $end && $this->witness->handovers >= $handovers && array_filter($before, $behind, ARRAY_FILTER_USE_BOTH) === [];
        }, interval: 0.02);
        same($upgraded, count(array_filter($pids, $this->witness->meet(...))), 'workers on the new library');
    }

    private function startWorker(string $library): Child
    {
        $code = 'require $argv[1]; ' . Worker::class . '::main(' . Helper::class . '::decode($argv[2]));';

        return new Child($code, [dirname(__DIR__, 2) . '/autoload.php', Helper::encode($this->trial)], wrapper: Php::withLibrary($library), lean: true);
    }

    private static function stopWorker(Child $worker): void
    {
        same(['', 0], [$worker->finish(), $worker->wait()], "a worker's output and exit status");
    }
}
