--TEST--
A read-only server grants nothing, even to a privileged user or to one who already waits, and its holders are told
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
foreach (MariaDb::isMySql() ? ['read_only', 'super_read_only'] : ['read_only'] as $variable) {
    $lock = new_lock(prefix: '');
    $lock->lockAll(['a', 'b']);
    $connected = new Peer(['prefix' => '']);
    // After a few locks, a connection turns to prepared statements.
    array_map(fn() => same(true, $connected->release($connected->lock('c'))), range(1, 40));
    $waiter = (new Peer(['prefix' => '']))->begin('lock', 'a', 60);
    $server->awaitWaiters(1);
    $server->query("SET GLOBAL {$variable} = 1");
    throws(LostException::class, fn() => $lock->release('a'), 'read-only');
    same(false, $lock->holds('b'));
    until('the waiter has refused its grant', fn() => $server->query("SELECT IS_FREE_LOCK('a')") === '1');
    throws(BackendException::class, fn() => $connected->lock('a', 0.1), 'read-only');
    same(false, $waiter->speaks());
    throws(BackendException::class, fn() => $connected->tryLock('c'), 'read-only', 'primary');
    throws(BackendException::class, fn() => (new Peer(['prefix' => '']))->lockAll(['c', 'd'], 0), 'read-only');

    // The holder of b may still be at work when the server takes writes again.
    $server->query('SET GLOBAL read_only = 0');
    same(['a', true], [$waiter->result(), $waiter->release('a')]);
    same(false, $connected->tryLock('b'));
    throws(LostException::class, fn() => $lock->release('b'), 'read-only');
    same("1\t1\t1\t1", $server->query("SELECT IS_FREE_LOCK('a'), IS_FREE_LOCK('b'), IS_FREE_LOCK('c'), IS_FREE_LOCK('d')"));
    same(true, $connected->tryLock('c'));
    $connected->clean();
}
done();
--EXPECT--
ok
