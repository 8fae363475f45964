--TEST--
A table on disk that survived a reboot forgets its detached holds, whose leases count from boot
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unless(trim(Process::run(['stat', '-f', '-c', '%T', Scratch::dir()])) !== 'tmpfs', 'the temporary folder is in memory');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

// The header's third cell has the boot id, and its seventh says whether that was verified.
foreach (['verified' => [2 => 1234], 'unverified' => [2 => 1234, 6 => 0], 'unknown' => [2 => 0, 6 => 0]] as $kind => $cells) {
    $path = Scratch::dir() . '/table';
    $ini = ['slock.dsn' => "shm://{$path}", 'slock.shm_size' => '1M'];
    $before = new Peer(ini: $ini);
    $before->detach($before->lock('a'), 3600);
    $before->finish();
    $file = fopen($path, 'r+');
    foreach ($cells as $index => $value) {
        fseek($file, 8 * $index);
        fwrite($file, pack('P', $value));
    }
    fclose($file);
    if ($kind !== 'verified') {
        touch($path, time() - (int) file_get_contents('/proc/uptime') - 60);
    }
    $after = new Peer(ini: $ini);
    same(true, $after->tryLock('a'), $kind);
    same(false, (new Peer(ini: $ini))->tryLock('a'), $kind);
}
done();
--EXPECT--
ok
