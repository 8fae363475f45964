--TEST--
Different users exclude each other on a file that one of them made
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
chmod($dir, 0o1777);
Backend::choose('flock', "flock://{$dir}");
umask(0o022);
$root = new_lock();
$web = new Peer(wrapper: Process::asUser('www-data'));
foreach (['plain', 'odd name'] as $name) {
    $root->lock($name);
    same(false, $web->tryLock($name));
    $root->release($name);
    same(true, $web->tryLock($name));
    same(false, $root->tryLock($name));
}
done();
--EXPECT--
ok
