<?php

declare(strict_types=1);

namespace SLock\Torture;

/** Choices drawn from mt_rand(), which each process seeds. */
final class Dice
{
    public static function between(float $least, float $most): float
    {
        return $least + ((($most - $least) * mt_rand()) / mt_getrandmax());
    }

    /** Seconds until an event that is equally likely at any moment. */
    public static function delay(float $mean): float
    {
        return -$mean * log(self::between(1e-9, 1.0));
    }

    public static function sleep(float $least, float $most): void
    {
        usleep(max(0, (int) (self::between($least, $most) * 1e6)));
    }

    /**
     * @template T
     * @param array<T> $choices
     * @return list<T> That many of them, in any order.
     */
    public static function some(array $choices, int $count): array
    {
        $choices = array_values($choices);
        shuffle($choices);

        return array_slice($choices, 0, $count);
    }
}
