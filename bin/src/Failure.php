<?php

declare(strict_types=1);

namespace SLock\Command;

/** Ends the command with a message and an exit status. The numbers above 2 follow sysexits.h and timeout(1). */
final class Failure extends \RuntimeException
{
    public const NOT_HELD = 1;
    public const UNHEALTHY = 1;
    public const USAGE = 2;
    public const UNAVAILABLE = 69;
    public const LOST = 70;
    public const BUSY = 75;
    public const OVERTIME = 124;

    public static function usage(string $message): self
    {
        return new self("{$message} See slock --help.", self::USAGE);
    }

    /**
     * Runs the action, and turns whatever it throws at the user into a line on stderr and a status.
     *
     * @param callable(): int $action
     */
    public static function reporting(callable $action): int
    {
        try {
            return $action();
        } catch (Failure $error) {
            $status = (int) $error->getCode();
        } catch (\ValueError $error) {
            $status = self::USAGE;
        } catch (\SLock\Exception $error) {
            $status = self::UNAVAILABLE;
        }
        self::say($error->getMessage());

        return $status;
    }

    public static function say(string $message): void
    {
        fwrite(STDERR, 'slock: ' . Text::printable($message) . "\n");
    }

    /** @param non-empty-string ...$extensions */
    public static function unlessLoaded(string ...$extensions): void
    {
        foreach ($extensions as $extension) {
            if (!extension_loaded($extension)) {
                throw new self("This needs the {$extension} extension. Install it for " . PHP_BINARY . '.', self::UNAVAILABLE);
            }
        }
    }
}
