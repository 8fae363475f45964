--TEST--
More processes than a table has places for die holding a lock, one after another
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::underValgrind('too slow');
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$parent = new Child(<<<'PHP'
    $lock = new_lock();
    for ($died = 0; $died < 1500; $died++) {
        if (pcntl_fork() === 0) {
            $lock->lockAll(['same', $died], 5);
            posix_kill(getmypid(), SIGKILL);
        }
        pcntl_wait($status);
        pcntl_wifsignaled($status) || exit("child {$died} got no lock");
    }
    say(count($lock->locks()) . ' held');
    PHP, ini: ['slock.shm_size' => '1M'], lean: true);
same("0 held\n", $parent->finish(120));
done();
--EXPECT--
ok
