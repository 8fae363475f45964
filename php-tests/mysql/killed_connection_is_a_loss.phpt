--TEST--
A killed connection loses all its holds, says so, and is replaced
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
$lock = new SLock($server->dsn());
$lock->lockAll(['a', 'b', 'third']);
$server->query('KILL ' . $server->query("SELECT IS_USED_LOCK('a')"));
until('the server frees them', fn() => $server->query("SELECT IS_FREE_LOCK('third')") === '1');
same('a', throws(LostException::class, fn() => $lock->release('a'))->mutex);

same('fresh', $lock->lock('fresh'));
same(false, $lock->holds('b'));
throws(LostException::class, fn() => $lock->release('b'));

$next = new SLock($server->dsn());
$lock->release('fresh');
contains('third', error_log_of($lock->clean(...)));
same(true, $next->tryLock('third'));
done();
--EXPECT--
ok
