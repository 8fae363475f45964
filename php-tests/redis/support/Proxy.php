<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A faulty network in front of one Redis, on a loopback port. */
final class Proxy extends Child
{
    /** Matches a request that runs a script. */
    public const SCRIPT = '/\r\nEVAL(SHA)?\r\n/i';

    public readonly int $port;

    /** @param float $delay Seconds that each request is under way. */
    public function __construct(RedisServer $redis, float $delay = 0.0)
    {
        $this->port = free_port();
        $code = 'require $argv[1]; (new SLock\Testing\Relay((int) $argv[2], (int) $argv[3], (float) $argv[4]))->serve();';
        parent::__construct($code, [__DIR__ . '/autoload.php', $this->port, $redis->port, $delay]);
        $this->expect('listening');
    }

    public function dsn(): string
    {
        return "redis://127.0.0.1:{$this->port}";
    }

    /** Does this to the next requests that match the pattern. */
    public function inflict(Mishap $mishap, string $pattern = self::SCRIPT, int $times = 1): void
    {
        $this->ask('inflict', $mishap->value, $pattern, $times);
    }

    /** Withholds all requests, as a partition does. */
    public function cut(): void
    {
        $this->inflict(Mishap::Withhold, '//', PHP_INT_MAX);
    }

    /** Ends the mishaps and delivers what was withheld, also for clients that have since gone. Returns how many struck. */
    public function mend(): int
    {
        return (int) $this->ask('mend');
    }

    /** @return list<string> The first command of each write by a client since the last call. */
    public function requests(): array
    {
        /** @var list<string> */
        return $this->ask('requests');
    }

    private function ask(string|int ...$words): mixed
    {
        $this->send(json_encode($words, JSON_THROW_ON_ERROR));

        return json_decode($this->read(), flags: JSON_THROW_ON_ERROR);
    }
}
