<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\BackendException;
use SLock\LostException;
use SLock\TimeoutException;

use function SLock\Testing\now;

/** Takes locks in every way, counts up under them, and writes down what it was told. */
final class Worker
{
    private const TIMEOUTS = [0.0002, 0.002, 0.02, 0.05];

    private readonly \SLock $lock;
    private readonly History $history;
    private readonly Counter $counter;
    private readonly string $errorLog;

    /** @var array{shared: bool, limit: bool, fences: bool} */
    private readonly array $has;

    private float $nextMischief;

    /** When this turn began. */
    private float $began = 0.0;

    /** The quick name to take next. It changes after a wait in vain, so that a dead holder does not idle all workers. */
    private int $favourite = 1;

    public function __construct(
        private readonly Plan $plan,
        private readonly int $serial,
        private readonly Settings $settings,
    ) {
        mt_srand(crc32("{$plan->order->seed} worker {$serial}"));
        $this->history = $plan->history();
        $this->history->route = $settings->route;
        $settings->takeSide($plan->scenario);
        $this->lock = $plan->lock($settings);
        $this->counter = $plan->storePort === null ? new PlainCounter("{$plan->order->dir}/counters") : new FencedCounter($plan->storePort);
        $this->errorLog = "{$plan->order->dir}/errors." . posix_getpid();
        $this->has = ['shared' => $plan->has('shared'), 'limit' => $plan->has('limit'), 'fences' => $plan->has('fences')];
        $this->nextMischief = now() + Dice::delay($this->plan->scenario->misbehaveEvery());
        ini_set('error_log', $this->errorLog);
        ini_set('display_errors', '0');
    }

    public function work(int $turns, Role $role): void
    {
        for ($turn = 0; $turn < $turns; $turn++) {
            $this->began = now();
            try {
                match ($role) {
                    Role::Quick => $this->quickTurn($turn),
                    Role::Detaching => $this->detachingTurn(),
                    Role::Forcing => $this->forcingTurn(),
                    Role::Bystander => $this->bystandersTurn($turn),
                    default => $this->slowTurn($role),
                };
            } catch (TimeoutException) {
                $this->favourite = Dice::some(Plan::QUICK, 1)[0];
            } catch (BackendException|LostException $error) {
                $this->history->add(Event::Error, detail: (int) str_contains($error->getMessage(), 'is in a grace period'), instant: $this->began);
                $this->plan->note($error->getMessage());
                $this->lock->clean();
                usleep(10_000);
            } catch (\Throwable $unexpected) {
                $this->history->add(Event::Violation, detail: Violation::Crash->value);
                $this->plan->note((string) $unexpected);

                return;
            }
        }
    }

    private function slowTurn(Role $role): void
    {
        [$index, $mode] = match ($role) {
            Role::Long => [Plan::LONG, $this->has['shared'] && mt_rand(1, 3) === 1 ? Mode::Shared : Mode::Exclusive],
            Role::LongLimited => [Plan::LONG_SEMAPHORE, Mode::Limited],
            Role::Forced => [Plan::FORCED, Mode::Exclusive],
            default => [Plan::SLOW, Mode::Exclusive],
        };
        $name = Plan::NAMES[$index];
        $mode === Mode::Exclusive ? $this->lock->lock($name, 10) : $this->lock->lockShared($name, 10, $mode === Mode::Limited ? Mode::PLACES : null);
        if ($role === Role::Forced) {
            $this->history->add(Event::Granted, $index);
        }
        $this->hold($mode, $index);
    }

    private function detachingTurn(): void
    {
        $name = $this->lock->lock(Plan::NAMES[Plan::DETACHED], 10);
        // RedLock allows a hundredth of a lease for clock drift.
        $promise = now() + (0.95 * $this->settings->lease);
        $token = $this->lock->detach($name, $this->settings->lease);
        $this->history->add(Event::Enter, Plan::DETACHED, Mode::Detached->value, instant: $promise);
        Dice::sleep(0.0, 0.5 * $this->plan->scenario->lease());
        $this->history->add(Event::Leave, Plan::DETACHED);
        [$adopted, $this->began] = [false, now()];
        try {
            $adopted = $this->lock->adopt($name, $token);
        } finally {
            $this->history->add(Event::End, Plan::DETACHED, ($adopted ? Outcome::Released : Outcome::Lost)->value);
        }
        if ($adopted) {
            $this->hold(Mode::Exclusive, Plan::DETACHED);
            if ($this->lock->adopt($name, $token)) {
                $this->history->add(Event::Violation, Plan::DETACHED, Violation::Revival->value);
                $this->lock->clean();
            }
        }
    }

    private function forcingTurn(): void
    {
        Dice::sleep(0.0, 2 * $this->plan->scenario->lease());
        $this->began = now();
        $this->history->add(Event::Forcing, Plan::FORCED);
        $foundHolder = $this->lock->forceRelease(Plan::NAMES[Plan::FORCED]);
        $this->history->add(Event::Forced, Plan::FORCED, (int) $foundHolder);
    }

    private function bystandersTurn(int $turn): void
    {
        $this->churn($turn);
        usleep(20_000);
    }

    private function quickTurn(int $turn): void
    {
        $index = $this->favourite;
        $plain = in_array($index, Plan::UNFENCED, true);
        $this->favourite = mt_rand(1, $plain ? 40 : 8) === 1 ? Dice::some(Plan::QUICK, 1)[0] : $index;
        $name = Plan::NAMES[$index];
        $timeout = self::TIMEOUTS[mt_rand(0, 3)];
        // Most turns on an unfenced name are a plain lock or tryLock.
        $roll = mt_rand($plain && mt_rand(1, 5) > 1 ? 36 : 1, 100);
        if ($roll <= 10 && $this->has['shared']) {
            $this->lock->lockShared($name, $timeout);
            $this->hold(Mode::Shared, $index);
        } elseif ($roll <= 20 && $this->has['limit']) {
            $this->lock->lockShared(Plan::NAMES[Plan::SEMAPHORE], $timeout, Mode::PLACES);
            $this->hold(Mode::Limited, Plan::SEMAPHORE);
        } elseif ($roll <= 30) {
            $other = ($index % count(Plan::QUICK)) + 1;
            $this->lock->lockAll([$name, Plan::NAMES[$other]], $timeout);
            $this->hold(Mode::Exclusive, $index, $other);
        } elseif ($roll <= 35) {
            $this->churn($turn);
        } elseif ($roll <= 55 ? $this->lock->tryLock($name) : $this->lock->lock($name, $timeout) === $name) {
            $this->hold(Mode::Exclusive, $index);
        }
    }

    /** Unrecorded holds of new names, so that more signals land inside the extension. */
    private function churn(int $turn): void
    {
        for ($left = $this->plan->scenario->backend() === 'shm' ? 100 : 1; $left > 0; $left--) {
            $this->lock->release($this->lock->lock("once {$this->serial} {$turn} {$left}", 0.05));
        }
    }

    private function hold(Mode $mode, int ...$indexes): void
    {
        $fences = [];
        $promises = [];
        $counted = $mode === Mode::Exclusive ? array_diff($indexes, Plan::UNFENCED) : [];
        foreach ($indexes as $index) {
            $fences[$index] = in_array($index, $counted, true) && $this->has['fences'] ? $this->lock->fence(Plan::NAMES[$index]) : 0;
            $promises[$index] = $this->promise($index);
        }
        $values = [];
        foreach ($fences as $index => $fence) {
            $this->history->add(Event::Enter, $index, $mode->value, $fence, $promises[$index]);
            $values[$index] = in_array($index, $counted, true) ? $this->counter->read($index, $fence) : null;
        }
        $lease = $this->plan->scenario->lease();
        match ($indexes[0]) {
            Plan::SLOW, Plan::FORCED => Dice::sleep(0.0, 1.5 * $lease),
            Plan::LONG, Plan::LONG_SEMAPHORE => $this->plan->scenario->renews() ? Dice::sleep(2 * $lease, 6 * $lease) : Dice::sleep(0.5 * $lease, 1.1 * $lease),
            default => null,
        };
        $quits = now() > $this->nextMischief && $this->misbehave();
        foreach ($values as $index => $value) {
            $written = $value === null || $value === Counter::REFUSED ? (int) $value : $this->counter->write($index, $fences[$index], $value + 1);
            $this->history->add(Event::Leave, $index, number: $written);
            $this->history->add(Event::End, $index, ($quits ? Outcome::Gone : $this->release(Plan::NAMES[$index]))->value);
        }
        if ($quits) {
            $this->quit();
        }
    }

    /** Until when the hold is sure to last. An unfenced one on Redis makes no call but its lock and release. */
    private function promise(int $index): float
    {
        if (in_array($index, Plan::UNFENCED, true) && $this->plan->scenario->isRedis() && !$this->lock instanceof FrameworkLock) {
            return $this->began + (0.95 * $this->settings->lease);
        }

        return now() + ($this->lock->remaining(Plan::NAMES[$index]) ?? 0.0);
    }

    private function release(string $name): Outcome
    {
        $logged = $this->logged();
        try {
            $this->lock->release($name) || throw new \LogicException("release({$name}) returned false.");
        } catch (LostException $lost) {
            $this->plan->note($lost->getMessage());

            return Outcome::Lost;
        }

        return $this->logged() === $logged ? Outcome::Released : Outcome::Logged;
    }

    /** The size of the error log, on back ends that can be out of reach. */
    private function logged(): int
    {
        if ($this->plan->scenario->isLocal()) {
            return 0;
        }
        clearstatcache();

        return is_file($this->errorLog) ? (int) filesize($this->errorLog) : 0;
    }

    /** Forks a child that tries to let go of everything, or else returns true: time to quit while holding. */
    private function misbehave(): bool
    {
        $this->nextMischief = now() + Dice::delay($this->plan->scenario->misbehaveEvery());
        if (PHP_SAPI !== 'cli' || mt_rand(1, 3) === 1) {
            return true;
        }
        if ($this->lock instanceof FrameworkLock) {
            // Its child would release the parent's lock, which is no fault of the servers.
            return false;
        }
        $this->history->count(Fault::Fork);
        $child = pcntl_fork();
        if ($child === 0) {
            try {
                array_map($this->lock->release(...), Plan::NAMES);
                \SLock::releaseAll();
            } catch (\Throwable) {
                exit(1);
            }
            exit();
        }
        $status = Proc::wait($child);

        return $status === 0 ? false : throw new \LogicException("A forked child ended with status {$status}.");
    }

    private function quit(): never
    {
        $this->history->count(Fault::Quit);
        if (mt_rand(0, 1) === 1) {
            ini_set('memory_limit', '16M');
            echo str_repeat('x', 32 << 20);
        }

        exit();
    }
}
