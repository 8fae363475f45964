<?php

declare(strict_types=1);

namespace SLock\Torture;

use SLock\Testing\Child;

/** A PHP process that runs the main() of one of these classes. */
final class Helper
{
    /** @param class-string $class */
    public static function start(string $class, object $argument, int ...$numbers): Child
    {
        $code = "require \$argv[1]; {$class}::main(" . self::class . '::decode($argv[2]), ...array_slice($argv, 3));';

        return new Child($code, [dirname(__DIR__) . '/autoload.php', self::encode($argument), ...array_values($numbers)]);
    }

    /**
     * Starts one for each argument, at most $jobs at a time. Yields the argument's index and its process once that has
     * printed a line or ended, and counts it as done when the caller asks for the next.
     *
     * @param class-string $class
     * @param list<object> $arguments
     * @return \Generator<int, Child>
     */
    public static function startEach(string $class, array $arguments, int $jobs): \Generator
    {
        /** @var array<int, Child> $running */
        $running = [];
        $started = 0;
        while ($started < count($arguments) || $running !== []) {
            for (; $started < count($arguments) && count($running) < $jobs; $started++) {
                $running[$started] = self::start($class, $arguments[$started]);
            }
            usleep(50_000);
            foreach (array_filter($running, static fn(Child $child): bool => $child->speaks() || !$child->running()) as $index => $child) {
                yield $index => $child;
                unset($running[$index]);
            }
        }
    }

    public static function encode(object $value): string
    {
        return bin2hex(serialize($value));
    }

    public static function decode(string $text): object
    {
        /** @var object */
        return unserialize((string) hex2bin($text));
    }
}
