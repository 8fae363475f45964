<?php

declare(strict_types=1);

namespace SLock\Testing;

require_once __DIR__ . '/recovery.php';

/**
 * Checks 0.3.0 and this version against each other, with each in each part. The test's back end has one server.
 *
 * @param ?callable(string): mixed $evict Has the server evict a name's key.
 */
function versions_cooperate(RedisServer $redis, ?callable $evict = null): void
{
    $old = static fn(): Peer => connected_peer(['ttl' => 3], Php::withLibrary((string) env('SLOCK_OLD_SO')));
    $new = static fn(): Peer => connected_peer(['ttl' => 3]);
    $peers = ['old' => $old(), 'new' => $new()];
    foreach (['old holder' => [$peers['old'], $peers['new']], 'new holder' => [$peers['new'], $peers['old']]] as $case => [$first, $second]) {
        excludes($first, $second, $case, $evict);
        passes_detached($first, $second, "{$case}, detached", $evict);

        $first->lock($case);
        $redis->command('FLUSHALL');
        kept_out(WATCH, $second->begin('lock', $case, PATIENCE));
        same([true, $case, true], [$first->release($case), $second->result(), $second->release($case)], "{$case}, after a flush");
    }
}

/** Each version in turn holds a name through a restart, while the other comes first and asks for it. */
function versions_outlast_a_restart(RedisServer $redis): void
{
    $old = connected_peer(['ttl' => 20], Php::withLibrary((string) env('SLOCK_OLD_SO')));
    $new = connected_peer(['ttl' => 20]);
    foreach (['old holder' => [$old, $new], 'new holder' => [$new, $old]] as $name => [$holder, $rival]) {
        $holder->lock($name, PATIENCE);
        $holder->freeze();
        $redis->restart();
        kept_out(0.2, $rival->begin('lock', $name, PATIENCE));
        $holder->thaw();
        kept_out(WATCH_PAST_GRACE, $rival);
        same([true, $name, true], [$holder->release($name), $rival->result(), $rival->release($name)], $name);
    }
}

function excludes(Peer $holder, Peer $rival, string $name, ?callable $evict): void
{
    $fence = $holder->fence($holder->lock($name));
    $evict && $evict($name);
    same([false, false], [$rival->tryLock($name), $rival->tryLockShared($name)], "{$name}: tries beside a writer");
    $rival->queue('lock', $name, PATIENCE);
    same([true, $name], [$holder->release($name), $rival->result()], "{$name}: the hand-over");
    check($rival->fence($name) > $fence, "{$name}: the fence rose");
    same([true, true], [$rival->release($name), $holder->tryLockShared($name, 2)], "{$name}: the way back");

    $evict && $evict($name);
    same([false, false, true], [$rival->tryLock($name), $rival->tryLockShared($name, 1), $rival->tryLockShared($name, 2)], "{$name}: tries beside a reader");
    same([true, true, true], [$holder->release($name), $rival->release($name), $rival->tryLock($name)], "{$name}: the readers' end");
    same([true, true], [$holder->forceRelease($name), $holder->tryLock($name)], "{$name}: a force");
    lost($rival, $name);
    same(true, $holder->release($name));
}

function passes_detached(Peer $giver, Peer $taker, string $name, ?callable $evict): void
{
    $fence = $giver->fence($giver->lock($name));
    $token = $giver->detach($name, 600);
    $evict && $evict($name);
    same([false, true, false], [$taker->tryLock($name), $taker->adopt($name, $token), $giver->adopt($name, $token)], "{$name}: a try and two adoptions");
    same($fence, $taker->fence($name), "{$name}: the fence");

    $taker->detachAs($name, 'job-7', 600);
    same(true, $giver->extendDetached($name, 'job-7', 1200), "{$name}: extending");
    $evict && $evict($name);
    between(1100, 1200, $taker->remainingDetached($name, 'job-7') ?? 0, "{$name}: the lease");
    same([true, true, true], [$giver->releaseDetached($name, 'job-7'), $taker->tryLock($name), $taker->release($name)], "{$name}: its end");
}
