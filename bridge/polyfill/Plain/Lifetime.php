<?php

declare(strict_types=1);

namespace SLock\Plain;

/**
 * Ends an object's holds when the object is freed, whatever its subclass does with the destructor.
 *
 * @internal
 */
final class Lifetime
{
    /** @var ?\WeakMap<object, self> */
    private static ?\WeakMap $all = null;
    private static int $lastOwner = 0;
    private static bool $hasScriptEnded = false;

    private function __construct(private readonly int $owner) {}

    /** The number that the object's holds bear. */
    public static function ownerOf(object $object): int
    {
        if (self::$all === null) {
            self::$all = new \WeakMap();
            register_shutdown_function(static fn(): bool => self::$hasScriptEnded = true);
        }

        /** @var self $lifetime */
        $lifetime = self::$all[$object] ?? new self(++self::$lastOwner);
        self::$all[$object] = $lifetime;

        return $lifetime->owner;
    }

    public function __destruct()
    {
        // At the end of the request, no script is below a destructor. The holds then last until the session is written.
        $frames = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS);
        /** @var array{function: string, file?: string} $outermost */
        $outermost = $frames[count($frames) - 1];
        $isEnd = self::$hasScriptEnded && $outermost['function'] === '__destruct' && !isset($outermost['file']);
        foreach (Table::all() as $table) {
            $table->clean(fn(Hold $hold): bool => $hold->owner === $this->owner && !($isEnd && $hold->stands()));
            foreach ($table->holds() as $hold) {
                $hold->isLeftOver = $hold->isLeftOver || $hold->owner === $this->owner;
            }
        }
    }
}
