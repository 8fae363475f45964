--TEST--
With Redis in slock.dsn, the statistics have a small file, and no lock table is made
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
same(['slock+stats'], $shm->files());
between(1, 1 << 20, 512 * (int) $shm->stat('slock+stats', '%b'), 'memory');
done();
--EXPECT--
ok
