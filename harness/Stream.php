<?php

declare(strict_types=1);

namespace SLock\Testing;

/** One direction of a Tunnel. It never blocks, so a stopped client holds up no other. */
final class Stream
{
    /** While true, nothing is delivered. */
    public bool $paused = false;

    /** Whether its end has been queued, and whether that has been delivered. */
    public bool $ending = false;
    public bool $ended = false;

    /** @var \SplQueue<array{float, ?string}> The bytes under way, and when they are due. Null is the end. */
    private readonly \SplQueue $queue;

    /** @param resource $to */
    public function __construct(
        private readonly mixed $to,
        private readonly float $delay,
    ) {
        /** @var \SplQueue<array{float, ?string}> $queue */
        $queue = new \SplQueue();
        $this->queue = $queue;
    }

    public function add(string $bytes): void
    {
        if (!$this->ending && $bytes !== '') {
            $this->queue->enqueue([now() + $this->delay, $bytes]);
        }
    }

    public function end(): void
    {
        if (!$this->ending) {
            $this->ending = true;
            $this->queue->enqueue([now() + $this->delay, null]);
        }
    }

    /** Delivers what is due, and returns when to call again. */
    public function flush(): float
    {
        while (!$this->paused && !$this->queue->isEmpty()) {
            [$due, $bytes] = $this->queue->bottom();
            if ($due > now()) {
                return $due;
            }
            $this->queue->dequeue();
            if ($bytes === null) {
                @stream_socket_shutdown($this->to, STREAM_SHUT_WR);
                $this->ended = true;
            } elseif (($sent = @fwrite($this->to, $bytes)) !== false && $sent < strlen($bytes)) {
                $this->queue->unshift([now() + 0.001, substr($bytes, $sent)]);
            }
        }

        return INF;
    }
}
