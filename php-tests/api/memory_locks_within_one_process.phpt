--TEST--
memory:// has the rules of shared memory within one process, and touches nothing outside it
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$table = Backend::freshTable();
[$first, $second] = [new \SLock('memory://'), new \SLock(' Memory:/// ', renew: false, ttl: 0.05)];
$first->lock('job');
same(false, $second->tryLock('job'));
throws(\SLock\DeadlockException::class, fn() => $second->lock('job'));
same([getmypid()], array_column($second->inspect('job')['holders'], 'pid'));
same(true, (new Peer(['dsn' => 'memory://']))->tryLock('job'), 'another process has a table of its own');

$fence = $first->fence('job');
$first->detachAs('job', 'owner', 30);
same(['job'], array_column($first->locks(), 'mutex'));
same(true, $second->releaseDetached('job', 'owner'));

$second->lock('job');
check($second->fence('job') > $fence, 'the fence rises');
until('the lease ends', fn() => $first->tryLock('job'));
throws(\SLock\LostException::class, fn() => $second->release('job'));
same([true, false], [$first->tryLockShared('seats', 1), $second->tryLockShared('seats', 1)]);

// The table outlives every object and the cached back end.
$first->detachAs('job', 'owner', 30);
unset($first, $second);
foreach (range(1, 200) as $number) {
    new \SLock('flock:///nowhere', prefix: "p{$number}");
}
same(true, (new \SLock('memory://'))->releaseDetached('job', 'owner'));

same([], glob("{$table}*"));
same([], \SLock::stats());
throws(\ValueError::class, fn() => new \SLock('memory://name'), 'prefix');
done();
--EXPECT--
ok
