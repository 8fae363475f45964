<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Contracts\Cache\LockProvider;
use Illuminate\Contracts\Cache\Store;

/**
 * A cache store with SLock's locks that passes values on to another store. It has no tags.
 *
 * The driver "slock" uses it only for a store whose class cannot be extended.
 */
class SLockStore implements LockProvider, Store
{
    use ProvidesLocks;

    /** @param string|list<string>|null $dsn This and the rest are as in the driver's configuration. */
    public function __construct(
        public readonly Store $values,
        #[\SensitiveParameter]
        string|array|null $dsn = null,
        ?string $prefix = null,
        bool $renew = true,
    ) {
        $this->slockOptions = new Options($dsn, $prefix, $renew);
    }

    /** @param string|array<array-key, mixed> $key */
    public function get(mixed $key): mixed
    {
        return $this->values->get($key);
    }

    /** @param array<array-key, mixed> $keys */
    public function many(array $keys): mixed
    {
        return $this->values->many($keys);
    }

    /**
     * @param string $key
     * @param int $seconds
     */
    public function put(mixed $key, mixed $value, mixed $seconds): mixed
    {
        return $this->values->put($key, $value, $seconds);
    }

    /**
     * @param array<array-key, mixed> $values
     * @param int $seconds
     */
    public function putMany(array $values, mixed $seconds): mixed
    {
        return $this->values->putMany($values, $seconds);
    }

    /** Laravel looks for this method, and without it does what the last line does. */
    public function add(mixed $key, mixed $value, mixed $seconds): mixed
    {
        if (method_exists($this->values, 'add')) {
            return $this->__call('add', [$key, $value, $seconds]);
        }

        return $this->__call('get', [$key]) === null ? $this->__call('put', [$key, $value, $seconds]) : false;
    }

    /** @param string $key */
    public function increment(mixed $key, mixed $value = 1): mixed
    {
        return $this->values->increment($key, $value);
    }

    /** @param string $key */
    public function decrement(mixed $key, mixed $value = 1): mixed
    {
        return $this->values->decrement($key, $value);
    }

    /** @param string $key */
    public function forever(mixed $key, mixed $value): mixed
    {
        return $this->values->forever($key, $value);
    }

    public function touch(mixed $key, mixed $seconds): mixed
    {
        return $this->__call('touch', [$key, $seconds]);
    }

    /** @param string $key */
    public function forget(mixed $key): mixed
    {
        return $this->values->forget($key);
    }

    public function flush(): mixed
    {
        return $this->values->flush();
    }

    public function getPrefix(): mixed
    {
        return $this->values->getPrefix();
    }

    /** @param list<mixed> $arguments */
    public function __call(string $method, array $arguments): mixed
    {
        $call = [$this->values, $method];
        if (!is_callable($call)) {
            throw new \BadMethodCallException($this->values::class . " has no method {$method}().");
        }

        return $call(...$arguments);
    }
}
