--TEST--
A table and its statistics can be made on a file system without fallocate
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$shm = new PrivateShm();
Process::run([...$shm->wrapper(), 'mount', '-t', 'ramfs', 'ramfs', '/dev/shm']);
throws(\RuntimeException::class, fn() => Process::run([...$shm->wrapper(), 'fallocate', '-l', '4096', '/dev/shm/probe']));
[$holder, $rival] = [$shm->peer(), $shm->peer()];
same([true, false], [$holder->tryLock('job:1'), $rival->tryLock('job:1')]);
same(1, $rival->stats()['shm']['job:*']['acquired']);
done();
--EXPECT--
ok
