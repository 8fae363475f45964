--TEST--
In a user namespace that doesn't map the default group, the table is its creator's alone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unless((new Process(['unshare', '--user', '--map-root-user', 'true']))->wait() === 0, 'may not create user namespaces');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support.php';

$rootless = ['unshare', '--user', '--map-root-user'];
$path = Backend::freshTable();
[$holder, $rival] = [new Peer(wrapper: $rootless), new Peer(wrapper: $rootless)];
same([true, false], [$holder->tryLock('job:1'), $rival->tryLock('job:1')]);
same(1, $rival->stats()['shm']['job:*']['acquired']);
same(0o600, fileperms($path) & 0o777);

Backend::freshTable();
$chosen = new Peer(ini: ['slock.group' => '4321'], wrapper: $rootless);
throws(BackendException::class, fn() => $chosen->tryLock('a'), 'user namespace', 'slock.group');
done();
--EXPECT--
ok
