--TEST--
With Redis in slock.dsn, the statistics are in the host's default table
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

require __DIR__ . '/../support/autoload.php';

$shm = new PrivateShm();
$peer = $shm->peer(ini: ['slock.dsn' => (new RedisServer())->dsn()]);
$peer->lock('order:1');
$peer->finish();
same(1, $shm->peer()->stats()['redis']['order:*']['acquired']);
done();
--EXPECT--
ok
