<?php

declare(strict_types=1);

namespace SLock\Torture;

/** Whose locks are tortured. */
enum Library: string
{
    case SLock = 'slock';
    case Symfony = 'symfony';
    case Laravel = 'laravel';

    public function runsOn(Scenario $scenario): bool
    {
        return $this === self::SLock || ($scenario->isRedis() && !in_array($scenario, [Scenario::RedLock, Scenario::RedisLease, Scenario::RedisTwemproxy, Scenario::RedisHaProxy], true));
    }

    /** @param 'shared'|'limit'|'fences'|'listing' $feature As in Backend::has(). */
    public function has(string $feature): bool
    {
        return $this === self::SLock || ($this === self::Symfony && $feature === 'shared');
    }
}
