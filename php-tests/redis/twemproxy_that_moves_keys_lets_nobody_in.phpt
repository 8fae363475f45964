--TEST--
When twemproxy ejects a server and takes it back, holders follow their keys before anyone is granted one
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

foreach (['ketama', 'modula'] as $distribution) {
    $proxy = new Twemproxy(3, ['distribution' => $distribution, 'auto_eject_hosts' => 'true', 'server_retry_timeout' => 2500, 'timeout' => 500]);
    use_proxy($proxy);
    [$holder, $newcomer, $shard] = [quiet_peer(), quiet_peer(), $proxy->shardOf(key_of('job'))];
    $holder->lock('job', PATIENCE);
    same(false, $newcomer->tryLock('job'));
    // The holder is stopped, so that the newcomer is the first to find the key's new server.
    $holder->freeze();
    $shard->stop();
    until('the server is ejected', static function () use ($proxy): bool {
        try {
            return (new RedisClient($proxy->port))->command('GET', key_of('job')) === null;
        } catch (\RuntimeException) {
            return false;
        }
    });
    same(false, $newcomer->begin('lock', 'job', PATIENCE)->speaks(0.3), 'the newcomer got in on the other server');
    $holder->thaw();
    $shard->start();
    until('the hold is back on its first server', static fn(): bool => value_of($shard, 'job') !== null);
    same(false, $newcomer->speaks(1.3), 'the newcomer got in on the first server');
    same([true, 'job'], [$holder->release('job'), $newcomer->result()]);
}
done();
--EXPECT--
ok
