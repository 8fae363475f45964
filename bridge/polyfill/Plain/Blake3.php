<?php

declare(strict_types=1);

namespace SLock\Plain;

/**
 * The hash by which the extension names lock files and database locks. PHP has none built in.
 *
 * @internal
 */
final class Blake3
{
    private const IV = [0x6A09E667, 0xBB67AE85, 0x3C6EF372, 0xA54FF53A, 0x510E527F, 0x9B05688C, 0x1F83D9AB, 0x5BE0CD19];
    private const PERMUTATION = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
    private const COLUMNS_AND_DIAGONALS = [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15], [0, 5, 10, 15], [1, 6, 11, 12], [2, 7, 8, 13], [3, 4, 9, 14]];
    private const CHUNK = 1024;
    private const CHUNK_START = 1;
    private const CHUNK_END = 2;
    private const PARENT = 4;
    private const ROOT = 8;
    private const KEY_CONTEXT = 32;
    private const KEY_MATERIAL = 64;

    public static function hash(string $input): string
    {
        return self::tree(pack('V*', ...self::IV), $input, 0, 0, self::ROOT);
    }

    public static function deriveKey(string $context, string $material): string
    {
        return self::tree(self::tree(pack('V*', ...self::IV), $context, 0, self::KEY_CONTEXT, self::ROOT), $material, 0, self::KEY_MATERIAL, self::ROOT);
    }

    /** Hashes the subtree that starts at chunk number $chunk. Every block gets $flags, and the last one $root too. */
    private static function tree(string $key, string $input, int $chunk, int $flags, int $root = 0): string
    {
        if (strlen($input) > self::CHUNK) {
            $half = self::CHUNK << (strlen(decbin(intdiv(strlen($input) - 1, self::CHUNK))) - 1);
            $left = self::tree($key, substr($input, 0, $half), $chunk, $flags);
            $right = self::tree($key, substr($input, $half), $chunk + intdiv($half, self::CHUNK), $flags);

            return self::compress($key, $left . $right, 0, $flags | self::PARENT | $root);
        }
        $blocks = str_split($input, 64) ?: [''];
        foreach ($blocks as $at => $block) {
            $place = ($at === 0 ? self::CHUNK_START : 0) | ($at === array_key_last($blocks) ? self::CHUNK_END | $root : 0);
            $key = self::compress($key, $block, $chunk, $flags | $place);
        }

        return $key;
    }

    private static function compress(string $chain, string $block, int $chunk, int $flags): string
    {
        $state = [...self::words($chain), ...array_slice(self::IV, 0, 4), $chunk, 0, strlen($block), $flags];
        $message = self::words(str_pad($block, 64, "\0"));
        for ($round = 0; $round < 7; $round++) {
            foreach (self::COLUMNS_AND_DIAGONALS as $step => [$a, $b, $c, $d]) {
                foreach ([[16, 12], [8, 7]] as $half => [$first, $second]) {
                    $state[$a] = ($state[$a] + $state[$b] + $message[(2 * $step) + $half]) & 0xFFFFFFFF;
                    $state[$d] = self::rotate($state[$d] ^ $state[$a], $first);
                    $state[$c] = ($state[$c] + $state[$d]) & 0xFFFFFFFF;
                    $state[$b] = self::rotate($state[$b] ^ $state[$c], $second);
                }
            }
            $message = array_map(static fn(int $from): int => $message[$from], self::PERMUTATION);
        }

        return pack('V*', ...array_slice($state, 0, 8)) ^ pack('V*', ...array_slice($state, 8));
    }

    private static function rotate(int $word, int $bits): int
    {
        return (($word >> $bits) | ($word << (32 - $bits))) & 0xFFFFFFFF;
    }

    /** @return list<int> */
    private static function words(string $bytes): array
    {
        /** @var list<int> */
        return array_values((array) unpack('V*', $bytes));
    }
}
