<?php

declare(strict_types=1);

namespace SLock\Torture\Upgrade;

use SLock\DeadlockException;
use SLock\Testing\Backend;
use SLock\TimeoutException;
use SLock\Torture\Counter;
use SLock\Torture\Dice;
use SLock\Torture\Event;
use SLock\Torture\History;
use SLock\Torture\Input;
use SLock\Torture\Mode;
use SLock\Torture\Outcome;
use SLock\Torture\PlainCounter;
use SLock\Torture\Plan;

use function SLock\Testing\new_lock;

/** Takes locks in every way that the back end has, and records each hold. Any error but a timeout ends it. */
final class Worker
{
    /** Indexes into Plan::NAMES. Holders of the second ask for no fence, so that they stay on the fastest path. */
    private const FENCED = 1;
    private const UNFENCED = 4;

    private readonly \SLock $lock;
    private readonly History $history;
    private readonly Counter $counter;

    public function __construct(Trial $trial)
    {
        ini_set('log_errors', '1');
        ini_set('error_log', "{$trial->dir}/errors");
        $this->lock = new_lock(...$trial->arguments($trial->isUpgraded(posix_getpid())));
        $this->history = $trial->history();
        $this->counter = new PlainCounter("{$trial->dir}/counters");
    }

    /** A command-line worker, which runs until its input closes. */
    public static function main(Trial $trial): void
    {
        $worker = new self($trial);
        while (Input::staysOpen(0.0)) {
            $worker->turn();
        }
    }

    public function turn(): void
    {
        $index = mt_rand(0, 1) === 0 ? self::FENCED : self::UNFENCED;
        $name = Plan::NAMES[$index];
        $roll = mt_rand(1, 12);
        try {
            if ($roll <= 2 && Backend::has('shared')) {
                $this->lock->lockShared($name);
                $this->hold($index, Mode::Shared);
            } elseif ($roll === 3 && Backend::has('limit')) {
                $this->lock->lockShared(Plan::NAMES[Plan::SEMAPHORE], limit: Mode::PLACES);
                $this->hold(Plan::SEMAPHORE, Mode::Limited);
            } elseif ($roll === 4 && Backend::has('leases')) {
                $this->holdDetached($index);
            } elseif ($roll === 5 && Backend::has('promotion')) {
                $this->changeMode($index);
            } elseif ($roll === 6) {
                $this->lock->lockAll([Plan::NAMES[self::FENCED], Plan::NAMES[self::UNFENCED]]);
                $this->hold(self::FENCED);
                $this->hold(self::UNFENCED);
            } elseif ($roll <= 8 ? $this->lock->tryLock($name) : $this->lock->lock($name) === $name) {
                $this->hold($index);
            }
        } catch (TimeoutException) {
            // Not every back end serves waiters in order. The rollout fails if a worker stays without locks.
            return;
        }
    }

    private function hold(int $index, Mode $mode = Mode::Exclusive): void
    {
        $this->enter($index, $mode);
        $this->leave($index, $this->work($index, $mode));
        $this->lock->release(Plan::NAMES[$index]) || throw new \LogicException('release() found no hold.');
    }

    private function holdDetached(int $index): void
    {
        $name = (string) $this->lock->lock(Plan::NAMES[$index]);
        $this->enter($index, Mode::Exclusive);
        $token = bin2hex(random_bytes(8));
        $isChosen = mt_rand(0, 1) === 0;
        $isChosen ? $this->lock->detachAs($name, $token, Trial::LEASE) : $token = $this->lock->detach($name, Trial::LEASE);
        $this->leave($index, $this->work($index, Mode::Exclusive));
        $ended = $isChosen ? $this->lock->releaseDetached($name, $token) : $this->lock->adopt($name, $token) && $this->lock->release($name);
        $ended || throw new \LogicException('A detached hold has gone.');
    }

    /** The history shows the weaker mode during each change. */
    private function changeMode(int $index): void
    {
        $name = $this->lock->lockShared(Plan::NAMES[$index]);
        $this->enter($index, Mode::Shared);
        try {
            $promoted = $this->lock->promote($name, 0.1);
        } catch (DeadlockException) {
            $promoted = false;
        }
        if ($promoted) {
            $this->leave($index, 0);
            $this->enter($index, Mode::Exclusive);
            $this->leave($index, $this->work($index, Mode::Exclusive));
            $this->enter($index, Mode::Shared);
            $this->lock->demote($name);
        }
        $this->leave($index, $this->work($index, Mode::Shared));
        $this->lock->release($name);
    }

    private function enter(int $index, Mode $mode): void
    {
        $fenced = $index === self::FENCED && $mode === Mode::Exclusive && Backend::has('fences');
        $this->history->add(Event::Enter, $index, $mode->value, $fenced ? $this->lock->fence(Plan::NAMES[$index]) : 0);
    }

    /** @return int The value that it wrote to the name's counter; 0 for a reader. */
    private function work(int $index, Mode $mode): int
    {
        $value = $this->counter->read($index, 0);
        Dice::sleep(0.0, 0.001);

        return $mode === Mode::Exclusive ? $this->counter->write($index, 0, $value + 1) : 0;
    }

    private function leave(int $index, int $written): void
    {
        $this->history->add(Event::Leave, $index, number: $written);
        $this->history->add(Event::End, $index, Outcome::Released->value);
    }
}
