--TEST--
Without INFO, a hold outlasts a failover to a server that was the master before, and so knows our scripts
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'haproxy');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$servers = array_map(static fn(): RedisServer => new RedisServer(['user app on >secret ~* &* +@all -@dangerous']), [1, 2]);
$proxy = new HaProxy($servers);
Backend::choose('redis', redis_dsn("redis://app:secret@127.0.0.1:{$proxy->port}", grace: 1));
foreach ([$servers, array_reverse($servers)] as $turn => [$old, $new]) {
    [$holder, $newcomer] = [quiet_peer(), quiet_peer()];
    same(['first', true], [$holder->lock('first', PATIENCE), $holder->release('first')]);
    $new->command('REPLICAOF', '127.0.0.1', $old->port);
    $new->awaitReplicaOf($old);
    $new->command('REPLICAOF', 'NO', 'ONE');
    $holder->lock("job{$turn}");
    $holder->freeze();
    $proxy->turnTo($new);
    drop_clients($old);
    same(false, $newcomer->begin('tryLock', "job{$turn}")->speaks(0.2), "the newcomer had its answer in turn {$turn}");
    $holder->thaw();
    same([false, true], [$newcomer->result(), $holder->release("job{$turn}")]);
}
done();
--EXPECT--
ok
