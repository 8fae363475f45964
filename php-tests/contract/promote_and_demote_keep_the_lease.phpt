--TEST--
A change of mode keeps the lease, needs a valid hold, and is refused inside a re-entered one
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('promotion'), Backend::name() . ' cannot promote');
--FILE--
<?php

namespace SLock\Testing;

use SLock\LostException;
use SLock\UnsupportedException;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock(ttl: 600, renew: false);
$lock->lockShared('doc');
$lock->extend('doc', 60);
foreach (['promote', 'demote'] as $method) {
    $lock->{$method}('doc');
    between(30, 60, $lock->remaining('doc'), "the lease after {$method}");
}
$lock->extend('doc', LEASE);
$lock->promote('doc');
($peer = new Peer())->lock('doc');
throws(LostException::class, fn() => $lock->demote('doc'));
throws(LostException::class, fn() => $lock->release('doc'));
same([true, 'exclusive'], [$peer->holds('doc'), $lock->inspect('doc')['mode']]);

$lock = new_lock(ttl: Backend::renewedLease(), reentrant: true);
$lock->lock('renewed');
$lock->lock('renewed');
throws(UnsupportedException::class, fn() => $lock->demote('renewed'), 'more than once');
$lock->release('renewed');
$lock->demote('renewed');
same(false, $peer->begin('lock', 'renewed', PATIENCE)->speaks(Backend::renewedLease() + 0.3), 'a writer got in');
same(true, $lock->release('renewed'));
done();
--EXPECT--
ok
