<?php

declare(strict_types=1);

namespace SLock\Bench;

/** Names that no process has seen before. */
final class Names
{
    private static int $serial = 100_000;

    public static function order(): string
    {
        return 'order:' . self::$serial++;
    }

    /** In the shapes that applications use. */
    public static function varied(): string
    {
        $id = self::$serial++;
        $hash = md5((string) $id);

        return match ($id % 5) {
            0 => vsprintf('invoice-%s%s-%s-%s-%s-%s%s%s', str_split($hash, 4)),
            1 => "signup/user{$id}@example.com",
            2 => "App\\Jobs\\SyncCart:{$id}",
            3 => $hash,
            default => "tenant.{$id}.report.daily",
        };
    }
}
