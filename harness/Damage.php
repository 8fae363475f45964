<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Accidents that can befall a table's file in place. */
final class Damage
{
    public const KINDS = ['emptied', 'halved', 'zeroed', 'garbage', 'garbage after the first page', 'ones after the first page', 'zeroed after the first tenth'];

    public static function inflict(string $kind, string $path): void
    {
        $file = fopen($path, 'r+');
        $size = fstat($file)['size'];
        $start = ['the first page' => 4096, 'the first tenth' => intdiv($size, 10)][explode(' after ', $kind)[1] ?? ''] ?? 0;
        fseek($file, $start);
        mt_srand(1);
        match (explode(' ', $kind)[0]) {
            'emptied' => ftruncate($file, 0),
            'halved' => ftruncate($file, intdiv($size, 2)),
            'zeroed' => fwrite($file, str_repeat("\0", $size - $start)),
            'ones' => fwrite($file, str_repeat("\xff", $size - $start)),
            'garbage' => fwrite($file, implode('', array_map(static fn(): string => pack('v', mt_rand()), range(2, $size - $start, 2)))),
        };
        fclose($file);
    }

    public static function letsIn(Peer $peer, string $name): bool
    {
        return self::outcome(static fn(): bool => $peer->tryLock($name)) === true;
    }

    /** The call's result, or the extension's exception: all that a damaged table may give. */
    public static function outcome(callable $call): mixed
    {
        try {
            return $call();
        } catch (\SLock\Exception $thrown) {
            return $thrown;
        }
    }
}
