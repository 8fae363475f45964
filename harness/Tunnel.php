<?php

declare(strict_types=1);

namespace SLock\Testing;

/** One connection through a Relay. */
final class Tunnel
{
    private readonly Stream $up;
    private readonly Stream $down;

    /** Whether what the server sends is thrown away. */
    private bool $deaf = false;

    /** Requests that wait for resume(); null while they pass. */
    private ?string $withheld = null;

    private bool $endsAtReply = false;
    private bool $clientLeft = false;

    /**
     * @param resource $client
     * @param resource $server
     */
    public function __construct(mixed $client, mixed $server, float $delay)
    {
        $this->up = new Stream($server, $delay);
        $this->down = new Stream($client, 0.0);
    }

    /** Passes on what the client sent, or inflicts the mishap on it. */
    public function request(string $bytes, ?Mishap $mishap = null): void
    {
        if ($mishap === Mishap::Withhold || $this->withheld !== null) {
            $this->withheld = ($this->withheld ?? '') . $bytes;
        } elseif ($mishap !== Mishap::LoseRequest) {
            $this->up->add($bytes);
        }
        $this->down->paused = $this->down->paused || $mishap === Mishap::WithholdReply;
        $this->deaf = $this->deaf || $mishap === Mishap::LoseReply || $mishap === Mishap::SwallowReply;
        $this->endsAtReply = $this->endsAtReply || $mishap === Mishap::LoseReply;
        if ($mishap === Mishap::LoseRequest) {
            $this->up->end();
        }
    }

    public function reply(string $bytes): void
    {
        if (!$this->deaf) {
            $this->down->add($bytes);
        } elseif ($this->endsAtReply) {
            // These bytes may be a push. The server closes in turn only once it has run all that it was sent.
            $this->up->end();
        }
    }

    public function clientLeft(): void
    {
        $this->clientLeft = true;
        if ($this->withheld === null) {
            $this->up->end();
        }
    }

    public function serverLeft(): void
    {
        $this->down->end();
    }

    public function cut(): void
    {
        $this->withheld ??= '';
        $this->down->paused = true;
    }

    public function resume(): void
    {
        $this->up->add($this->withheld ?? '');
        [$this->withheld, $this->down->paused] = [null, false];
        if ($this->clientLeft) {
            $this->up->end();
        }
    }

    /** Delivers what is due, and returns when to call again. */
    public function flush(): float
    {
        return min($this->up->flush(), $this->down->flush());
    }

    public function isOver(): bool
    {
        return $this->down->ended;
    }
}
