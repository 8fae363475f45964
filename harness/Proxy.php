<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A slow or faulty network in front of one server, on a loopback port. The delay and cut() suit any protocol. */
final class Proxy extends Child
{
    /** Matches a request that runs a script. */
    public const SCRIPT = '/\r\nEVAL(SHA)?\r\n/i';

    /** Matches a request that can take or change a lock: a script or a SET. */
    public const WRITE = '/\r\n(EVAL|EVALSHA|SET)\r\n/i';

    /** Matches a published message, for Mishap::LosePush. */
    public const MESSAGE = '/\r\n[sp]?message\r\n/';

    public readonly int $port;

    /** @param float $delay Seconds that each request is under way, and so the time added to a round trip. */
    public function __construct(Server $server, float $delay = 0.0)
    {
        $this->port = free_port();
        parent::__construct('(new SLock\Testing\Relay((int) $argv[1], (int) $argv[2], (float) $argv[3]))->serve();', [$this->port, $server->port, $delay]);
        $this->expect('listening');
    }

    /** See redis_dsn() for the arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0): string
    {
        return redis_dsn("redis://127.0.0.1:{$this->port}", $options, $grace);
    }

    /** Does this to the next writes that match the pattern. In a pipeline, the commands before the match pass unharmed. */
    public function inflict(Mishap $mishap, string $pattern = self::SCRIPT, int $times = 1): void
    {
        $this->ask('inflict', $mishap->value, $pattern, $times);
    }

    /** Withholds all requests, replies and pushes, as a partition does. */
    public function cut(): void
    {
        $this->ask('cut', Mishap::Withhold->value, '//', PHP_INT_MAX);
    }

    /** How many times the present mishap has struck. */
    public function struck(): int
    {
        return (int) $this->ask('struck');
    }

    /** Ends the mishaps and delivers what was withheld, also for clients that have since gone. Returns how many struck. */
    public function mend(): int
    {
        return (int) $this->ask('mend');
    }

    /** @return list<string> The first command of each write by a client, since the last call of this or pipelines(). */
    public function requests(): array
    {
        return array_column($this->pipelines(), 0);
    }

    /** @return list<list<string>> The same, with the names of all commands of each write. */
    public function pipelines(): array
    {
        /** @var list<list<string>> */
        return $this->ask('pipelines');
    }

    private function ask(string|int ...$words): mixed
    {
        $this->send(json_encode($words, JSON_THROW_ON_ERROR));

        return json_decode($this->read(), flags: JSON_THROW_ON_ERROR);
    }
}
