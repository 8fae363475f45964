--TEST--
A file is opened for writing, as NFS needs, and one that may only be read still locks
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
chmod($dir, 0o755);
Backend::choose('flock', "flock://{$dir}");
touch("{$dir}/a");
chmod("{$dir}/a", 0o644);
$mode = function (Peer $peer) use ($dir) {
    $links = array_filter(glob("/proc/{$peer->pid}/fd/*"), fn($link) => readlink($link) === "{$dir}/a");

    return lstat(array_pop($links))['mode'] & 0o600;
};
$root = new Peer(['prefix' => '']);
$reader = new Peer(['prefix' => ''], wrapper: Process::asUser('nobody'));
$root->lock('a');
same(0o600, $mode($root));
same(false, $reader->tryLock('a'));
$root->release('a');
same(true, $reader->tryLock('a'));
same(0o400, $mode($reader));
same(false, $root->tryLock('a'));
done();
--EXPECT--
ok
