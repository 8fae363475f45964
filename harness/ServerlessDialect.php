<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A serverless cache: a cluster behind one endpoint, which greets like one Redis. A command's keys must share a slot. */
class ServerlessDialect extends Dialect
{
    public const SHARDS = 2;

    public static function shardOf(string $key): int
    {
        return intdiv(self::slotOf($key) * self::SHARDS, 16_384);
    }

    protected function answer(string $command, array $words): string
    {
        $keys = self::keys($words);

        return match (true) {
            $command === 'SCAN' => $this->scan($words[(int) array_search('MATCH', $words, true) + 1]),
            count(array_unique(array_map(self::slotOf(...), $keys))) > 1 => "-CROSSSLOT Keys in request don't hash to the same slot\r\n",
            default => $this->pass($words, $keys === [] ? 0 : self::shardOf($keys[0])),
        };
    }

    /** All shards' keys, in one step. */
    private function scan(string $pattern): string
    {
        $keysOn = fn(int $shard): array => RespStream::words($this->pass(['KEYS', $pattern], $shard));

        return "*2\r\n" . RespStream::bulk(0) . RespStream::encode(array_merge(...array_map($keysOn, array_keys($this->ports))));
    }

    private static function slotOf(string $key): int
    {
        $tag = [];
        $crc = 0;
        foreach (str_split(preg_match('/^[^{]*\{([^}]+)\}/', $key, $tag) === 1 ? $tag[1] : $key) as $byte) {
            $crc ^= ord($byte) << 8;
            for ($bit = 0; $bit < 8; $bit++) {
                $crc = (($crc << 1) ^ (($crc & 0x8000) === 0 ? 0 : 0x1021)) & 0xFFFF;
            }
        }

        return $crc % 16_384;
    }
}
