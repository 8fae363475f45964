--TEST--
A holder keeps its lock at maxclients and after a password change, on its one connection
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$admin = connect($redis->port);
$tell = static function (string $command) use ($admin): string {
    fwrite($admin, "{$command}\r\n");

    return trim(fgets($admin));
};
$lock = new_lock(ttl: 0.6);
$lock->lock('a');
$waiter = (new Peer())->queue('lock', 'a', PATIENCE);
same(4, info($redis, 'connected_clients'), 'the holder, the waiter and two of ours');
foreach (['maxclients 3', 'maxclients 100', 'requirepass changed'] as $change) {
    same('+OK', $tell("CONFIG SET {$change}"));
    same(false, $waiter->speaks(0.8), "the waiter got in after {$change}");
}
same([true, 'a', true], [$lock->release('a'), $waiter->result(), $waiter->release('a')]);
done();
--EXPECT--
ok
