<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Envoy's Redis proxy. It sends a script to its first key's server, and has no HELLO, CLIENT or SUBSCRIBE. INFO is one server's. */
final class EnvoyDialect extends Dialect
{
    public const SHARDS = 2;

    public static function shardOf(string $key): int
    {
        return ord(md5($key, true)) % self::SHARDS;
    }

    protected function answer(string $command, array $words): string
    {
        return match (true) {
            $command === 'PING' => "+PONG\r\n",
            $command === 'INFO' => $this->pass($words),
            $command === 'DEL', $command === 'EXISTS' => $this->sum($words),
            self::keys($words) === [] => "-ERR unknown command '{$words[0]}', with args beginning with: \r\n",
            default => $this->pass($words, self::shardOf(self::keys($words)[0])),
        };
    }
}
