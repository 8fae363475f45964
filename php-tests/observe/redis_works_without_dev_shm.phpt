--TEST--
Redis locks work on a host whose /dev/shm is unusable
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$server = new RedisServer();
foreach (['ro', 'size=4k'] as $mount) {
    $peer = (new PrivateShm($mount))->peer(ini: ['slock.dsn' => $server->dsn()]);
    same('a', $peer->lock('a'));
    same(1, $server->command('EXISTS', 'sl:a'));
    same(true, $peer->release('a'));
    throws(BackendException::class, $peer->stats(...), '/dev/shm');
    same('', $peer->finish());
}
done();
--EXPECT--
ok
