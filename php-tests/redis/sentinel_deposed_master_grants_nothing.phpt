--TEST--
A client still connected to the old master cannot take a name that is held on the new
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel(sentinels: 1, downAfter: PATIENCE);
Backend::choose('sentinel', $set->dsn());
[$old, $new] = $set->nodes;
[$early, $idle] = [new Peer(), new Peer()];
foreach ([$early, $idle] as $peer) {
    same([true, true], [$peer->tryLock('a'), $peer->release('a')]);
}
$set->switchOver();
until('the replica is master', static fn(): bool => $set->master() === $new);
$lock = new_lock();
$lock->lock('a');
same(1, copies([$new], 'a'));
same('master', $old->command('ROLE')[0], 'the role of the old master');
throws(TimeoutException::class, static fn() => $early->lock('a', 2));

$old->command('REPLICAOF', '127.0.0.1', $new->port);
$old->awaitReplicaOf($new);
same(true, $idle->tryLock('b'));
same(1, copies([$new], 'b'));
done();
--EXPECT--
ok
