--TEST--
A process that kills itself just after its destructor leaves no name taken, with a waiter or without
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/recovery.php';

$redis = use_redis();
foreach (['a', 'b'] as $wanted) {
    $child = new Child('
        $lock = new_lock(ttl: 20);
        $lock->lock("a");
        $lock->lock("b");
        say("held");
        hear();
        unset($lock);
        posix_kill(getmypid(), SIGKILL);
    ');
    $child->expect('held');
    $waiter = (new Peer())->queue('lock', $wanted, PATIENCE);
    $child->send();
    same($wanted, takes(0, 2, $waiter->result(...)));
    $waiter->release($wanted);
    freed('a', 'b');
    $redis->command('SCRIPT', 'FLUSH');
}
done();
--EXPECT--
ok
