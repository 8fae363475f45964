<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * An SLock object in another process, on the test's back end. Calls, results and exceptions cross the pipe.
 *
 * @mixin \SLock
 */
final class Peer extends Child
{
    /** @var array<string, self> By the DSN that was the test's back end. */
    private static array $probes = [];

    /** When the last call began and ended, by now(). */
    public float $began = 0.0;
    public float $ended = 0.0;

    /**
     * @param array<string, mixed> $options The constructor's named arguments.
     * @param array<string, string|int|float> $ini
     * @param list<string> $wrapper
     */
    public function __construct(array $options = [], array $ini = [], array $wrapper = [])
    {
        parent::__construct(self::class . '::serve();', [], $ini, $wrapper, lean: true);
        $this->__call('new', $options);
    }

    /** @param array<array-key, mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        return $this->begin($method, ...$arguments)->result();
    }

    /** Whether a process that holds nothing can take the name just now. On memory://, another object stands in for it. */
    public static function canTake(int|string $name): bool
    {
        $dsn = (string) env('SLOCK_TEST_DSN');
        $probe = $dsn === 'memory://' ? new_lock() : self::$probes[$dsn] ??= new self();

        return $probe->tryLock($name) && $probe->release($name);
    }

    /**
     * Waits until one of these has a result.
     *
     * @param array<int, self> $peers
     * @return int Its key.
     */
    public static function first(array $peers): int
    {
        $ready = [];
        until('a peer has a result', static function () use ($peers, &$ready): bool {
            $ready = array_filter($peers, static fn(self $peer): bool => $peer->speaks());

            return $ready !== [];
        });

        return (int) array_key_first($ready);
    }

    /** Starts a call without waiting for its result(). */
    public function begin(string $method, mixed ...$arguments): self
    {
        $this->send(base64_encode(serialize([$method, $arguments])));
        $this->began = (float) self::decode($this->read());

        return $this;
    }

    /** Starts lock() or lockShared() on a busy name, and returns once the peer waits. */
    public function queue(string $method, int|string $name, mixed ...$arguments): self
    {
        $this->begin($method, $name, ...$arguments);
        Backend::awaitWaiter($name, $this->pid);
        if ($this->speaks()) {
            throw new \AssertionError("{$method}({$name}) did not wait, and gave " . var_export($this->result(), true));
        }

        return $this;
    }

    public function result(): mixed
    {
        [$this->ended, $value, $class, $message] = self::decode($this->read());
        if ($class === null) {
            return $value;
        }
        $thrown = new $class($message);
        foreach ($value as $property => $content) {
            $thrown->{$property} = $content;
        }

        throw $thrown;
    }

    /** The peer's own side. */
    public static function serve(): void
    {
        $lock = null;
        while (($line = hear()) !== null) {
            [$method, $arguments] = self::decode($line);
            say(base64_encode(serialize(now())));
            try {
                if ($method === 'new') {
                    $lock = new_lock(...$arguments);
                }
                $outcome = [$method === 'new' ? null : $lock->{$method}(...$arguments), null, null];
            } catch (\Throwable $thrown) {
                $outcome = [get_object_vars($thrown), $thrown::class, $thrown->getMessage()];
            }
            say(base64_encode(serialize([now(), ...$outcome])));
        }
    }

    private static function decode(string $line): mixed
    {
        $bytes = base64_decode($line, true);

        return $bytes === false || $bytes === '' ? throw new \RuntimeException("The peer printed: {$line}") : unserialize($bytes);
    }
}
