<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Cache\Store;

/**
 * The part of a cache store that is not about locks, passed on unchanged.
 *
 * @internal
 */
trait ForwardsValues
{
    abstract private function values(): Store;

    public function get(mixed $key): mixed
    {
        return $this->forward('get', $key);
    }

    /** @param array<array-key, mixed> $keys */
    public function many(array $keys): mixed
    {
        return $this->forward('many', $keys);
    }

    public function put(mixed $key, mixed $value, mixed $seconds): mixed
    {
        return $this->forward('put', $key, $value, $seconds);
    }

    /** @param array<array-key, mixed> $values */
    public function putMany(array $values, mixed $seconds): mixed
    {
        return $this->forward('putMany', $values, $seconds);
    }

    /** Laravel looks for this method, and without it does what the last line does. */
    public function add(mixed $key, mixed $value, mixed $seconds): mixed
    {
        if (method_exists($this->values(), 'add')) {
            return $this->forward('add', $key, $value, $seconds);
        }

        return $this->get($key) === null ? $this->put($key, $value, $seconds) : false;
    }

    public function increment(mixed $key, mixed $value = 1): mixed
    {
        return $this->forward('increment', $key, $value);
    }

    public function decrement(mixed $key, mixed $value = 1): mixed
    {
        return $this->forward('decrement', $key, $value);
    }

    public function forever(mixed $key, mixed $value): mixed
    {
        return $this->forward('forever', $key, $value);
    }

    public function touch(mixed $key, mixed $seconds): mixed
    {
        return $this->forward('touch', $key, $seconds);
    }

    public function forget(mixed $key): mixed
    {
        return $this->forward('forget', $key);
    }

    public function flush(): mixed
    {
        return $this->forward('flush');
    }

    public function getPrefix(): mixed
    {
        return $this->forward('getPrefix');
    }

    public function tags(mixed ...$names): mixed
    {
        return $this->forward('tags', ...$names);
    }

    /** @param list<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        return $this->forward($method, ...$arguments);
    }

    private function forward(string $method, mixed ...$arguments): mixed
    {
        $call = [$this->values(), $method];
        if (!is_callable($call)) {
            throw new \BadMethodCallException($this->values()::class . " has no method {$method}().");
        }

        return $call(...$arguments);
    }
}
