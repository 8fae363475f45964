--TEST--
A child forked while lockAll() waits goes on only once it holds every name itself
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('b');
$parent = new Child(<<<'PHP'
    $forked = null;
    $lock = new_lock(sleep: function (float $seconds) use (&$forked) {
        if ($forked === null && ($forked = pcntl_fork()) === 0) {
            say('forked');
        }
        usleep((int) ($seconds * 1e6));
    });
    $lock->lockAll(['a', 'b']);
    say(json_encode([$lock->holds('a'), $lock->holds('b')]));
    $lock->clean();
    pcntl_wait($status);
    PHP);
$parent->expect('forked');
$lock->release('b');
same("[true,true]\n[true,true]\n", $parent->finish());
free('a', 'b');
done();
--EXPECT--
ok
