--TEST--
Behind haproxy, a hold outlasts a change of master, whatever becomes of the old one and its connections
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'haproxy');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$fates = [
    'dies' => static fn(RedisServer $old) => $old->stop(),
    'becomes a replica' => static fn(RedisServer $old, RedisServer $new) => $old->command('REPLICAOF', '127.0.0.1', $new->port),
    'goes on as a master' => static fn() => null,
];
foreach ($fates as $fate => $depose) {
    [$old, $new] = [new RedisServer(), new RedisServer()];
    $proxy = new HaProxy([$old, $new]);
    Backend::choose('redis', $proxy->dsn(grace: 1.5));
    [$holder, $idle] = [quiet_peer(), quiet_peer()];
    $new->command('REPLICAOF', '127.0.0.1', $old->port);
    same(['first', true], [$idle->lock('first', PATIENCE), $idle->release('first')]);
    $new->awaitReplicaOf($old);
    $new->command('REPLICAOF', 'NO', 'ONE');
    $holder->lock('job');
    $proxy->turnTo($new);
    $depose($old, $new);
    $newcomer = quiet_peer();
    same([false, true], [$newcomer->tryLock('job'), $newcomer->tryLock('other')], "the old master {$fate}");
    same([false, true], [$idle->tryLock('other'), $holder->release('job')], "the old master {$fate}");
}
done();
--EXPECT--
ok
