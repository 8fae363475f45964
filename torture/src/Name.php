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

    /** Has an "x" at each value that its counter was given. */
    private string $written = ' ';

    /** False if that value was written before: one of the two updates is lost. */
    public function write(int $value): bool
    {
        $new = ($this->written[$value] ?? ' ') === ' ';
        $this->written[$value] = 'x';

        return $new;
    }

    public function forgetWrites(): void
    {
        $this->written = ' ';
    }
}
