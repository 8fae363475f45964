<?php

declare(strict_types=1);

namespace SLock\Testing;

/** One connection through a Relay. */
final class Tunnel
{
    /** @var list<array{float, string}> Requests under way, each with the time it is due. */
    private array $queue = [];

    private ?Mishap $mishap = null;

    /**
     * @param resource|null $client Null once it has gone.
     * @param resource $redis
     */
    public function __construct(
        private mixed $client,
        private readonly mixed $redis,
        private readonly float $delay,
    ) {
        stream_set_read_buffer($client, 0);
        stream_set_read_buffer($redis, 0);
    }

    /** @return list<resource> */
    public function sockets(): array
    {
        return $this->client === null ? [$this->redis] : [$this->client, $this->redis];
    }

    /**
     * Moves what can be moved. False once the tunnel has ended.
     *
     * @param array<resource> $ready
     * @param callable(string): ?Mishap $judge
     */
    public function pump(array $ready, callable $judge): bool
    {
        if (in_array($this->redis, $ready, true) && !$this->reply()) {
            return false;
        }
        if (in_array($this->client, $ready, true)) {
            $request = (string) @fread($this->client, 1 << 20);
            if ($request === '') {
                $this->client = null;
            } else {
                $this->mishap = $judge($request) ?? $this->mishap;
                $this->queue[] = [now() + $this->delay, $request];
            }
        }
        if ($this->mishap === Mishap::LoseRequest) {
            return false;
        }
        $this->forward();

        return $this->client !== null || $this->queue !== [];
    }

    public function resume(): void
    {
        if ($this->mishap === Mishap::Withhold) {
            $this->mishap = null;
            $this->forward();
        }
    }

    private function forward(): void
    {
        while ($this->mishap !== Mishap::Withhold && $this->queue !== [] && $this->queue[0][0] <= now()) {
            @fwrite($this->redis, array_shift($this->queue)[1]);
        }
    }

    private function reply(): bool
    {
        $reply = (string) @fread($this->redis, 1 << 20);
        if ($reply === '' || $this->mishap === Mishap::LoseReply) {
            return false;
        }
        if ($this->client !== null && $this->mishap !== Mishap::SwallowReply) {
            @fwrite($this->client, $reply);
        }

        return true;
    }
}
