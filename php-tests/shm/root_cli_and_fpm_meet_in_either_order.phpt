--TEST--
A root script and a www-data pool exclude each other on the default table, whoever came first
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$try = 'say(json_encode(briefly(new SLock())->tryLock("a")));';
foreach (['root', 'www-data'] as $first) {
    $shm = new PrivateShm();
    $fpm = new Fpm(ini: ['slock.dsn' => 'shm://'], user: 'www-data', wrapper: $shm->wrapper());
    $root = $shm->peer();
    same([], $shm->files(), 'files before the first lock');
    $first === 'root' ? $root->lock('first') : same('true', $fpm->run($try)->read());
    same($first, $shm->stat('slock', '%U'));

    $root->lock('a');
    same('false', $fpm->run($try)->read());
    $root->release('a');
    $request = $fpm->run('$lock = new SLock(); say($lock->lock("a")); sleep(30);');
    same('a', $request->read());
    same(false, $root->tryLock('a'));
    $fpm->stop();
}
done();
--EXPECT--
ok
