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
