--TEST--
A fence rises across a restart of the server, and a lost hold gets none
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$lock = new SLock($server->dsn());
$lock->lockAll(['a', 'b']);
$before = $lock->fence('a');
$server->restart();
throws(LostException::class, fn() => $lock->fence('a'));
throws(LostException::class, fn() => $lock->fence('b'));
contains('was lost', error_log_of($lock->clean(...)));
$lock->lock('a');
check($lock->fence('a') > $before, 'the fence rose');
done();
--EXPECT--
ok
