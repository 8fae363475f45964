<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/recovery.php';

/**
 * Moves a host name from a master to its replica, which has been promoted, and checks that the holder follows.
 *
 * @param callable(RedisServer): mixed $retire Decides what becomes of the old master.
 */
function follows_host_name(callable $retire): void
{
    [$name, $old] = [new HostName(), new RedisServer()];
    $replica = new RedisServer(["replicaof 127.0.0.1 {$old->port}"]);
    $replica->awaitReplicaOf($old);
    $new = new RedisClient($replica->port);
    $new->command('CONFIG', 'SET', 'bind', '127.0.0.2');
    $new->command('CONFIG', 'SET', 'port', $old->port);
    Backend::choose('redis', 'redis://' . HostName::NAME . ":{$old->port}");
    $holder = connected_peer([], $name->wrapper());
    $holder->lock('job');

    $new->command('REPLICAOF', 'NO', 'ONE');
    $name->moveTo('127.0.0.2');
    $retire($old);
    $rival = new Peer(wrapper: $name->wrapper());
    kept_out(WATCH_PAST_GRACE + WATCH, $rival->begin('lock', 'job', PATIENCE));
    same([true, 'job'], [$holder->release('job'), $rival->result()]);
    same(false, $holder->tryLock('job'), "the first holder's try beside the second");
}
