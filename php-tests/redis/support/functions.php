<?php

declare(strict_types=1);

namespace SLock\Testing;

/** The key with the epoch and the records. */
const STATE = '__slock__state';

/** A line of redis.conf that refuses pub/sub. */
const NO_CHANNELS = 'user default on nopass ~* resetchannels +@all';

/**
 * Starts a Redis and makes it the test's back end.
 *
 * @param list<string> $config
 */
function use_redis(array $config = [], string $options = '', ?float $grace = 0.0): RedisServer
{
    $redis = new RedisServer($config);
    Backend::choose('redis', $redis->dsn($options, $grace));

    return $redis;
}

/**
 * Starts a Redis that may evict any key but has room for all, so that the test can choose what goes, with evict().
 *
 * @param list<string> $config
 */
function use_cache(array $config = []): RedisServer
{
    return use_redis(['maxmemory 100mb', 'maxmemory-policy allkeys-lru', ...$config], grace: 1);
}

function evict(RedisServer $redis, string ...$keys): void
{
    $redis->command('DEL', ...$keys);
}

/** Removes a writer's hold behind its back, as a force does whose message is lost. */
function erase(RedisServer $redis, string $name): void
{
    $redis->command('EVAL', 'redis.call("DEL", KEYS[1]) redis.call("HDEL", KEYS[2], KEYS[1])', 2, key_of($name), STATE);
}

/** Makes the proxy the test's back end, with a short grace period. */
function use_proxy(Twemproxy|HaProxy $proxy): void
{
    Backend::choose('redis', $proxy->dsn(grace: 1));
}

/** A name whose key the proxy sends to that server. */
function name_on(Twemproxy $proxy, RedisServer $shard): string
{
    do {
        $name = bin2hex(random_bytes(8));
    } while ($proxy->shardOf(key_of($name)) !== $shard);

    return $name;
}

/** @return non-empty-list<RedisServer> Five nodes, which are now the test's back end. */
function use_redlock(string $options = '', ?float $grace = 0.0): array
{
    $nodes = (new RedLock())->nodes;
    Backend::choose('redlock', implode(' ', dsns($nodes, $options, $grace)));

    return $nodes;
}

/**
 * @param list<RedisServer|Proxy> $nodes
 * @return list<string>
 */
function dsns(array $nodes, string $options = '', ?float $grace = 0.0): array
{
    return array_map(static fn(RedisServer|Proxy $node): string => $node->dsn($options, $grace), $nodes);
}

/** The Redis key of a name. */
function key_of(string $name): string
{
    return Backend::prefix() . $name;
}

/** The value at a name's key; null if there is none. */
function value_of(RedisServer $redis, string $name): ?string
{
    return $redis->command('GET', key_of($name));
}

/**
 * @param array<RedisServer> $nodes
 * @return int How many of them have the name's key.
 */
function copies(array $nodes, string $name): int
{
    return array_sum(array_map(static fn(RedisServer $node): int => $node->command('EXISTS', key_of($name)), $nodes));
}

/** A number from INFO. */
function info(RedisServer $redis, string $field): int
{
    $match = [];
    preg_match("/^{$field}:(\\d+)/m", $redis->command('INFO'), $match);

    return (int) $match[1];
}

/** Ends all connections but the one that says so. Returns how many. */
function drop_clients(RedisServer $redis): int
{
    return $redis->command('CLIENT', 'KILL', 'TYPE', 'pubsub') + $redis->command('CLIENT', 'KILL', 'TYPE', 'normal');
}

/** @return list<string> All keys but the server's state, and the notes of its epoch. */
function keys_of_locks(RedisServer $redis): array
{
    return array_values(preg_grep('/' . STATE . '|__slock__notes:/', $redis->command('KEYS', '*'), PREG_GREP_INVERT));
}

/** A peer whose error log goes to a file of its own. */
function quiet_peer(mixed ...$options): Peer
{
    return new Peer($options, ['error_log' => Scratch::file('errors.log')]);
}

/**
 * Has a holder and a waiter go through a fault, and checks that the waiter gets in only after the release.
 *
 * @param callable(): mixed $fault
 * @param float $watch Seconds after the fault for which the holder goes on working.
 * @return bool Whether the holder kept its lock, rather than being told that it may have lost it.
 */
function outlasts(callable $fault, float $watch, float $ttl = 5, string $name = 'job'): bool
{
    $holder = quiet_peer(ttl: $ttl);
    $holder->lock($name, PATIENCE);
    $fence = $holder->fence($name);
    $waiter = quiet_peer(ttl: $ttl)->queue('lock', $name, 2 * PATIENCE);
    $fault();
    same(false, $waiter->speaks($watch), 'the waiter got in beside the holder');
    try {
        $kept = $holder->release($name);
    } catch (\SLock\LostException) {
        $kept = false;
    }
    same($name, $waiter->result());
    check($waiter->fence($name) > $fence, 'the fence rose');
    same(true, $waiter->release($name));

    return $kept;
}

/** Writes cache entries until the server has evicted several times what it has room for. */
function fill_cache(RedisServer $redis): void
{
    $goal = info($redis, 'evicted_keys') + 300;
    for ($entry = 0; info($redis, 'evicted_keys') < $goal; $entry++) {
        $redis->command('SETEX', "cache:{$goal}:{$entry}", 3600, str_repeat('x', 20_000));
    }
}

/** Checks that a name can be taken, fenced, extended and released. Also opens the connection and loads those scripts. */
function works(\SLock $lock, string $name = 'works'): void
{
    $lock->lock($name);
    check($lock->fence($name) > 0, 'the fence is positive');
    $lock->extend($name);
    same([true, true], [$lock->holds($name), $lock->release($name)], 'holds and release');
}

/** Checks that a release reaches a process that waits. */
function hands_over(\SLock $lock, Peer $waiter, string $name = 'handed'): void
{
    $lock->lock($name);
    same(false, $waiter->tryLock($name), 'tryLock of a held name');
    $waiter->queue('lock', $name);
    $lock->release($name);
    same([$name, false, true], [$waiter->result(), $lock->tryLock($name), $waiter->release($name)], 'the hand-over');
}

/** Checks that the back end's refusal is an error, at once and after a wait, whose message has these parts. */
function refused(\SLock $lock, string ...$parts): \SLock\BackendException
{
    throws(\SLock\BackendException::class, static fn(): bool => $lock->tryLock('refused'), ...$parts);

    return throws(\SLock\BackendException::class, static fn(): int|string => $lock->lock('refused', 0.1), ...$parts);
}

/** Checks that release() reports the hold as lost. */
function lost(\SLock|Peer $lock, string $name): void
{
    same($name, throws(\SLock\LostException::class, static fn(): bool => $lock->release($name))->mutex);
}

/** Checks the fact again and again for that long. */
function throughout(float $seconds, callable $check): void
{
    $end = now() + $seconds;
    do {
        $check();
        usleep(20_000);
    } while (now() < $end);
}
