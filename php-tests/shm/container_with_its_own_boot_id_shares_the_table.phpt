--TEST--
A container with a boot id of its own neither replaces a table nor loses one, in memory or on disk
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

$bootId = Scratch::file('boot_id', "00000000-0000-4000-8000-000000000000\n");
$container = ['unshare', '--mount', 'sh', '-c', 'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"', $bootId];
foreach ([[[], $container], [$container, []]] as [$creator, $other]) {
    foreach ([Scratch::table(), Scratch::dir() . '/table'] as $path) {
        $ini = ['slock.dsn' => "shm://{$path}", 'slock.shm_size' => '1M'];
        $holder = new Peer(ini: $ini, wrapper: $creator);
        $holder->lock('a');
        $rival = new Peer(ini: $ini, wrapper: $other);
        same(false, $rival->tryLock('a'), "{$path}, held");
        $token = $holder->detach('a', 60);
        $holder->finish();
        $rival->finish();

        $rival = new Peer(ini: $ini, wrapper: $other);
        same([false, true], [$rival->tryLock('a'), $rival->adopt('a', $token)], "{$path}, detached");
    }
}
done();
--EXPECT--
ok
