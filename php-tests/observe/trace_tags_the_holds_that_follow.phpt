--TEST--
trace() tags later holds, until it is changed or the request ends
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

Backend::freshTable();
$lock = new_lock();
foreach (['a' => 'first', 'b' => "any \xff\0\n bytes", 'c' => null, 'd' => str_repeat('t', 256)] as $name => $id) {
    SLock::trace($id);
    $lock->lock($name);
}
$traces = array_map(fn($state) => $state['holders'][0]['trace'], $lock->locks());
same(['first', "any \xff\0\n bytes", null, str_repeat('t', 64)], $traces);

$fpm = new Fpm(workers: 1);
$show = '$lock = new_lock(); $lock->lock("e"); say(json_encode($lock->inspect("e")["holders"][0]["trace"]));';
same("\"request\"\n", $fpm->run("SLock::trace('request'); {$show}")->finish());
same("null\n", $fpm->run($show)->finish());
done();
--EXPECT--
ok
