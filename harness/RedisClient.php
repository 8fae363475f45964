<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Just enough of Redis's protocol to steer test servers from a PHP without phpredis. */
final class RedisClient
{
    /** @var resource */
    private mixed $socket;

    public function __construct(int $port)
    {
        $this->socket = connect($port) ?? throw new \RuntimeException("No Redis on port {$port}.");
        stream_set_timeout($this->socket, (int) PATIENCE);
    }

    /** Returns a string, an integer, a list or null. An error reply throws. */
    public function command(string|int|float ...$words): mixed
    {
        $request = '*' . count($words) . "\r\n";
        foreach ($words as $word) {
            $request .= '$' . strlen((string) $word) . "\r\n{$word}\r\n";
        }
        fwrite($this->socket, $request);

        return $this->reply();
    }

    private function reply(): mixed
    {
        $line = (string) fgets($this->socket);
        $text = substr($line, 1, -2);
        $number = (int) $text;

        return match (substr($line, 0, 1)) {
            '+' => $text,
            ':' => $number,
            '$' => $number < 0 ? null : substr((string) stream_get_contents($this->socket, $number + 2), 0, -2),
            '*' => $number < 0 ? null : array_map($this->reply(...), array_fill(0, $number, null)),
            '-' => throw new \RuntimeException($text),
            default => throw new \RuntimeException('Redis closed the connection or stayed silent.'),
        };
    }
}
