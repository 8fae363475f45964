--TEST--
A full /dev/shm refuses a new table clearly, and an existing one works on
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$shm = new PrivateShm('size=4m');
$holder = $shm->peer(ini: ['slock.dsn' => 'shm://small', 'slock.shm_size' => '2M']);
$holder->lock('a');
$newcomer = $shm->peer();
throws(BackendException::class, fn() => $newcomer->tryLock('a'), '/dev/shm', 'slock.shm_size');
same(['slock+stats', 'slock.small', 'slock.small+stats'], $shm->files());

$fill = [...$shm->wrapper(), 'dd', 'if=/dev/zero', 'of=/dev/shm/filler', 'bs=4k', 'count=1024'];
throws(\RuntimeException::class, fn() => Process::run($fill), 'No space left');
$holder->lockAll(range(1, 1000));
same(false, $shm->peer(ini: ['slock.dsn' => 'shm://small'])->tryLock('a'));
same(true, $holder->release('a'));
done();
--EXPECT--
ok
