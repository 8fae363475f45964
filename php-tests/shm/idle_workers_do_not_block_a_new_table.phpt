--TEST--
Workers that hold nothing keep a deleted table's successor from serving for less than two seconds
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$path = Backend::freshTable();
$seldom = new Peer();
$seldom->release($seldom->lock('job'));
$busy = busy_worker();
$fpm = new Fpm(workers: 1);
$try = fn() => $fpm->run('$lock = new_lock(); say(json_encode($lock->tryLock("a")));')->finish();
same(["true\n", "true\n", "true\n"], [$try(), $try(), $try()]);
$newcomer = new Peer();

unlink($path);
same(true, takes(0, 2, fn() => $newcomer->tryLock('a')));
same([false, false, "false\n"], [$seldom->tryLock('a'), $busy->tryLock('a'), $try()]);
done();
--EXPECT--
ok
