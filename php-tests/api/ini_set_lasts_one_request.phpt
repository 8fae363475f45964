--TEST--
ini_set() steers later objects, arguments override it, and the next request has php.ini's values
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$lock = new SLock();
$lock->lock('a');
$fpm = new Fpm(workers: 1);
$try = 'say(json_encode(briefly(new SLock())->tryLock("a")));';
$elsewhere = var_export('shm://' . Scratch::table(), true);
same("false\ntrue\n", $fpm->run("{$try} ini_set('slock.prefix', 'other:'); {$try}")->finish());
same("false\ntrue\n", $fpm->run("{$try} ini_set('slock.dsn', {$elsewhere}); {$try}")->finish());
same("false\nfalse\n", $fpm->run("{$try} ini_set('slock.prefix', 'other:'); say(json_encode(briefly(new SLock(prefix: 'sl:'))->tryLock('a')));")->finish());
done();
--EXPECT--
ok
