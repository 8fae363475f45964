--TEST--
After an idle table is deleted, old and new processes meet on a new one
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$fpm = new Fpm(workers: 1);
$try = fn() => $fpm->run('say(json_encode(briefly(new_lock())->tryLock("a")));')->finish();
same("true\n", $try());
$fpm->run('')->finish();
unlink($path);
$newcomer = new Peer();
same('a', $newcomer->lock('a'));
same("false\n", $try());
$newcomer->release('a');
same("true\n", $try());
done();
--EXPECT--
ok
