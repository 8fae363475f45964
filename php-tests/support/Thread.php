<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A thread of a ThreadHost. It serves one request at a time, and prints "request ended" after each. */
final class Thread
{
    /** Runs in place of PHP. It passes the script on, and stays to lend its pipes to the request. */
    private const STAND_IN = 'for script; do :; done; (echo "run $$ $script" > "$0"); exec sleep infinity';

    /** @param string $task Its folder in /proc. */
    public function __construct(
        private readonly string $fifo,
        private readonly string $task,
    ) {}

    public function run(string $code): Child
    {
        return new Child($code, wrapper: ['sh', '-c', self::STAND_IN, $this->fifo]);
    }

    /** A request that lasts until the peer's finish(). Takes the constructor's named arguments. */
    public function peer(mixed ...$options): Peer
    {
        return new Peer($options, wrapper: ['sh', '-c', self::STAND_IN, $this->fifo]);
    }

    /** @param bool $tellPhp False ends it as Apache does, without a call to PHP. */
    public function end(bool $tellPhp = true): void
    {
        if (!$this->hasEnded()) {
            file_put_contents($this->fifo, $tellPhp ? "free\n" : "exit\n");
            until('the thread ends', $this->hasEnded(...));
        }
    }

    public function hasEnded(): bool
    {
        clearstatcache();

        return !is_dir($this->task);
    }
}
