<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/autoload.php';

/** Seconds for which a test watches rivals after a fault: well over the time for which they wait for a silent holder. */
const WATCH = 1.5;

/** The same after a restart or a failover, which are followed by a grace period. */
const WATCH_PAST_GRACE = 6.0;

/** Makes this DSN the test's back end, and waits out its first grace period. */
function use_settled(string $dsn, string $backend = 'redis'): void
{
    Backend::choose($backend, $dsn);
    connected_peer()->finish();
}

/**
 * Starts a Redis whose clients have the default grace period, and waits that out.
 *
 * @param list<string> $config
 */
function use_settled_redis(array $config = []): RedisServer
{
    $redis = new RedisServer($config);
    use_settled($redis->dsn(grace: null));

    return $redis;
}

/**
 * A peer that has taken and released a lock, so that its next call is a single request.
 *
 * @param array<string, mixed> $options
 * @param list<string> $wrapper
 */
function connected_peer(array $options = [], array $wrapper = []): Peer
{
    $peer = new Peer($options, ['error_log' => Scratch::file('errors.log')], $wrapper);
    $peer->release($peer->lock("first of {$peer->pid}", PATIENCE));

    return $peer;
}

/** Checks that none of these peers, which wait for locks, gets one for that long. */
function kept_out(float $seconds, Peer ...$rivals): void
{
    $end = now() + $seconds;
    foreach ($rivals as $at => $rival) {
        if ($rival->speaks(max(0.0, $end - now()))) {
            throw new \AssertionError("Rival {$at} got " . var_export($rival->result(), true) . ' beside the holder.');
        }
    }
}

/** Whether the peer's call took the lock. An outage counts as no. */
function was_granted(Peer $peer): bool
{
    try {
        return $peer->result() !== false;
    } catch (\SLock\BackendException|\SLock\TimeoutException) {
        return false;
    }
}

/** Releases the name, and returns whether the holder was sure of it to the end. */
function stood(Peer $holder, string $name): bool
{
    try {
        return $holder->release($name);
    } catch (\SLock\LostException) {
        return false;
    }
}

/**
 * Checks that a holder on a deposed master knows of its loss by the time that a rival has the lock on the new one.
 *
 * @param Peer $rival Waits for the name.
 */
function told_before(Peer $holder, Peer $rival, string $name): void
{
    same($name, $rival->result());
    same(false, $holder->holds($name), 'holds() beside the rival');
    lost($holder, $name);
}

/** Waits until the server is a master. */
function await_master(RedisServer $server): void
{
    until('the replica is promoted', static fn(): bool => $server->command('ROLE')[0] === 'master', interval: 0.05);
}

/** @return list<string> */
function many_names(int $count): array
{
    return array_map(static fn(int $number): string => sprintf('item:%05d', $number), range(1, $count));
}

/** Has rivals that are already connected ask for the name at moments spread over a fault, which lasts that long. */
function outlasts_rivals(callable $beginFault, float $seconds, float $ttl): void
{
    $holder = connected_peer(['ttl' => $ttl]);
    $rivals = array_map(static fn(): Peer => connected_peer(['ttl' => $ttl]), range(1, 6));
    $holder->lock('job');
    $end = now() + $seconds;
    $beginFault();
    foreach ($rivals as $at => $rival) {
        usleep((int) (1e6 * max(0.0, $end - 0.9 + (0.15 * $at) - now())));
        $rival->begin('lock', 'job', PATIENCE);
    }
    kept_out(WATCH, ...$rivals);
    lost($holder, 'job');
    same('job', $rivals[Peer::first($rivals)]->result());
    array_map(static fn(Peer $peer): mixed => $peer->stop(), [$holder, ...$rivals]);
}
