<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/recovery.php';

/**
 * Checks every kind of call on another server, and that holders outlast its forgetting.
 *
 * @param class-string<Dialect> $dialect
 */
function works_on(string $dialect): void
{
    $server = new StandIn($dialect);
    use_settled($server->dsn(grace: null));
    takes_every_kind_of_call();

    $shard = $server->shards[array_key_last($server->shards)];
    $name = current(array_filter(many_names(64), static fn(string $name): bool => $server->shardOf(key_of($name)) === $shard));
    foreach (['flush' => static fn() => $shard->command('FLUSHALL'), 'restart' => $shard->restart(...)] as $fault => $forget) {
        [$holder, $rival] = [connected_peer(['ttl' => 20]), connected_peer()];
        $fence = $holder->fence($holder->lock($name));
        // The holder is stopped only to make sure that it doesn't come first.
        $holder->freeze();
        $forget();
        $rival->begin('lock', $name, PATIENCE)->speaks(0.1);
        $holder->thaw();
        connected_peer();
        kept_out(WATCH, $rival);
        same([true, $name], [$holder->release($name), $rival->result()], "the hand-over after a {$fault}");
        check($rival->fence($name) > $fence, 'the fence rose');
        $rival->release($name);
    }
}

function takes_every_kind_of_call(): void
{
    [$lock, $peer] = [new_lock(), new Peer()];
    works($lock);
    hands_over($lock, $peer);

    $lock->lockShared('pool', limit: 2);
    same([false, false, true], [$peer->tryLock('pool'), $peer->tryLockShared('pool', 1), $peer->tryLockShared('pool', 2)], 'tries beside a reader');
    same(2, count($lock->inspect('pool')['holders']), 'readers');
    $peer->release('pool');
    same([true, false, true], [$lock->promote('pool'), $peer->tryLockShared('pool'), $lock->demote('pool')], 'changes of mode');
    $peer->queue('lock', 'pool');
    same([true, 'pool', true], [$lock->release('pool'), $peer->result(), $peer->release('pool')], 'a writer after a reader');

    $token = $lock->detach($lock->lock('export'), 600);
    between(590, 600, $peer->remainingDetached('export', $token) ?? 0, 'the detached lease');
    same([false, true, false], [$peer->tryLock('export'), $peer->adopt('export', $token), $lock->adopt('export', $token)], 'a try and two adoptions');
    same([true, true], [$lock->forceRelease('export'), $lock->tryLock('export')], 'a force');
    lost($peer, 'export');
    $lock->release('export');

    $renewed = new_lock(ttl: LEASE);
    $renewed->lockAll($names = many_names(8));
    same($names, array_column($lock->locks(), 'mutex'), 'the listing');
    kept_out(LEASE + WATCH, $peer->begin('lock', $names[0], PATIENCE));
    same(['', $names[0]], [error_log_of($renewed->clean(...)), $peer->result()]);
    free(...array_slice($names, 1));

    $peer->extend($names[0], LEASE);
    $peer->kill();
    same(true, $lock->release($lock->lock($names[0], PATIENCE)), "taking a killed holder's name");
}
