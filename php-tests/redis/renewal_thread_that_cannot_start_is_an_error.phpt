--TEST--
At the limit on processes locking is an error that takes nothing, and a wait that outlasts it gets a real hold
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'prlimit');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
// The limit does not bind root.
$user = posix_geteuid() === 0 ? Process::asUser('nobody') : [];
$peer = new Peer(wrapper: $user);
$limit = static fn(string $option): string => Process::run([...$user, 'prlimit', "--pid={$peer->pid}", '--noheadings', '--output=SOFT', $option]);
$usual = trim($limit('--nproc'));
$limit('--nproc=0:');
throws(BackendException::class, static fn(): bool => $peer->tryLock('a'), 'thread', 'limit on processes');
same(null, value_of($redis, 'a'));

$lock = new_lock();
$lock->lock('a');
$peer->begin('lock', 'a', PATIENCE);
same(false, $peer->speaks(0.2));
$lock->release('a');
same(false, $peer->speaks(0.1));
$limit("--nproc={$usual}:");
same('a', $peer->result());
held('a');
same(true, $peer->release('a'));
done();
--EXPECT--
ok
