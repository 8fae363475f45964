<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A server on a free loopback port. It runs from construction until stop() or the end of this process. */
abstract class Server
{
    public readonly int $port;
    public readonly string $dir;
    public Process $process;

    public function __construct()
    {
        $this->port = free_port();
        $this->dir = Scratch::dir();
    }

    /** Starts it, on the same port as before, and returns once it answers. */
    public function start(): void
    {
        $this->process = new Process($this->commandLine(), log: "{$this->dir}/log");
        until(static::class . ' answers', function (): bool {
            if (!$this->process->running()) {
                throw new \RuntimeException(static::class . " did not start:\n" . $this->log());
            }

            return $this->answers();
        });
    }

    /** Kills it, as a crash would. */
    public function stop(): void
    {
        $this->process->stop();
    }

    public function restart(): void
    {
        $this->stop();
        $this->start();
    }

    /** Leaves it accepting connections and answering none. */
    public function freeze(): void
    {
        $this->process->freeze();
    }

    public function thaw(): void
    {
        $this->process->thaw();
    }

    public function log(): string
    {
        return (string) file_get_contents("{$this->dir}/log");
    }

    /** @return list<string> */
    abstract protected function commandLine(): array;

    protected function answers(): bool
    {
        return connect($this->port) !== null;
    }
}
