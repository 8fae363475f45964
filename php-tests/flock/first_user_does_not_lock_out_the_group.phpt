--TEST--
Whoever makes the folders or a file, under any umask, slock.group can lock there, and others only as the umask allows
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$user = fn(string $name, string $umask) => new Peer(wrapper: [...Process::asUser($name), 'sh', '-c', "umask {$umask}; exec \"\$@\"", 'sh']);
foreach (['root', 'daemon'] as $first) {
    foreach (['022', '077'] as $umask) {
        $top = Scratch::dir();
        chmod($top, 0o1777);
        Backend::choose('flock', "flock://{$top}/app/locks");
        [$maker, $web] = [$user($first, $umask), $user('www-data', '077')];
        foreach (['plain', 'odd name'] as $name) {
            $maker->lock($name);
            same(false, $web->tryLock($name));
            $maker->release($name);
            same(true, $web->tryLock($name));
            $web->release($name);
        }
        same(true, $web->tryLock('new'));
        $stranger = fn() => $user('nobody', '022')->tryLock('plain');
        $umask === '022' ? same(true, $stranger()) : throws(BackendException::class, $stranger, 'denied');
        same('', Process::run(['find', $top, '-name', '*draft*']));
    }
}
done();
--EXPECT--
ok
