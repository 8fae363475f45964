--TEST--
shm://, shm://NAME and shm:///PATH name their files, and only one file means one lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$shm = new PrivateShm();
$on = fn(string $dsn) => $shm->peer(ini: ['slock.dsn' => $dsn]);
same(true, $on('shm://')->tryLock('a'));
same(true, $on('shm://shop')->tryLock('a'));
same(['slock', 'slock+stats', 'slock.shop', 'slock.shop+stats'], $shm->files());
foreach ([' SHM:// ', 'shm:///dev/shm/slock', 'shm://shop/', 'shm:///dev/shm/slock.shop'] as $same) {
    same(false, $on($same)->tryLock('a'), $same);
}
between(1, 16 << 20, (int) $shm->stat('slock', '%s'), 'size');
done();
--EXPECT--
ok
