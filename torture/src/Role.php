<?php

declare(strict_types=1);

namespace SLock\Torture;

/** What a worker does. The slow and long ones hold a name and wait for it at all times, so that each fault finds both. */
enum Role
{
    /** Takes the quick names and the semaphore in every way, and lets go at once. */
    case Quick;

    /** Holds the slow name for about a lease. */
    case Slow;

    /** Reads or writes the long name for long enough to outlast a failover and its grace period. */
    case Long;

    /** The same, in a semaphore. */
    case LongLimited;

    /** Detaches a hold, and adopts it a little later. */
    case Detaching;

    /** Holds the name that is forced. */
    case Forced;

    /** Forces that name. */
    case Forcing;

    /** Takes names of its own with grace=0, which must harm nobody else. */
    case Bystander;

    /** @return list<self> */
    public static function crew(Plan $plan): array
    {
        if (!$plan->scenario->isRedis()) {
            return [self::Slow, self::Slow, ...array_fill(0, 6, self::Quick)];
        }
        $limited = $plan->has('limit') ? array_fill(0, Mode::PLACES + 1, self::LongLimited) : [];
        $mixed = $plan->isMixed() ? [self::Detaching, self::Detaching, self::Forced, self::Forced, self::Forcing, self::Bystander] : [];

        return [self::Slow, self::Slow, self::Long, self::Long, self::Long, ...$limited, ...$mixed, ...array_fill(0, 4, self::Quick)];
    }
}
