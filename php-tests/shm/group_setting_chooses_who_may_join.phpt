--TEST--
slock.group opens a new table to that group, or to none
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

$nogroup = posix_getgrgid(posix_getpwnam('nobody')['gid']);
foreach ([$nogroup['name'], (string) $nogroup['gid'], ''] as $group) {
    Backend::freshTable();
    $creator = new Peer(ini: ['slock.group' => $group]);
    $creator->lock('a');
    $member = new Peer(wrapper: Process::asUser('nobody'));
    $group === '' ? throws(BackendException::class, fn() => $member->tryLock('a')) : same(false, $member->tryLock('a'));
    throws(BackendException::class, fn() => (new Peer(wrapper: Process::asUser('www-data')))->tryLock('a'));
}
done();
--EXPECT--
ok
