<?php

declare(strict_types=1);

namespace SLock\Torture;

/** What the history has shown of one name so far. */
final class Name
{
    /** @var array<int, Hold> Entered and not yet left, by pid. */
    public array $inside = [];

    /** @var array<int, Hold> Entered and not yet ended, by pid. */
    public array $open = [];

    public int $highestFence = 0;

    /** When a holder last left or died, by Disturbances::calm(). */
    public ?float $vacated = null;

    /** Whether a force may still strike. One that failed or was killed may, until the next has returned. */
    private bool $isBeingForced = false;

    /** @var array<int, bool> Whether a force may have struck each process's latest hold, by pid. */
    private array $exposed = [];

    /** @var array<int, Hold> Those that were inside when the last force began. */
    private array $targets = [];

    /** Has an "x" at each value that its counter was given. */
    private string $written = ' ';

    /** False if that value was written before: one of the two updates is lost. */
    public function write(int $value): bool
    {
        $new = ($this->written[$value] ?? ' ') === ' ';
        $this->written[$value] = 'x';

        return $new;
    }

    public function grant(int $pid): void
    {
        $this->exposed[$pid] = $this->isBeingForced;
    }

    public function beginForce(): void
    {
        [$this->isBeingForced, $this->targets] = [true, $this->inside];
        $this->exposed = array_map(static fn(): bool => true, $this->exposed);
    }

    public function endForce(bool $foundHolder): void
    {
        $this->isBeingForced = false;
        foreach ($this->targets as $hold) {
            $hold->wasForced = $hold->wasForced || ($foundHolder && !$hold->left);
        }
    }

    public function mayHaveBeenForced(int $pid): bool
    {
        return $this->exposed[$pid] ?? false;
    }

    /** The process's hold is over. */
    public function dismiss(int $pid): void
    {
        unset($this->open[$pid], $this->exposed[$pid]);
    }

    public function forgetWrites(): void
    {
        $this->written = ' ';
    }
}
