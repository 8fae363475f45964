--TEST--
A child that returns from its parent's callback releases nothing
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$parent = new Child(<<<'PHP'
    $lock = new_lock();
    $lock->synchronized('a', function () {
        if (pcntl_fork() !== 0) {
            pcntl_wait($status);
            say("child ended with {$status}");
            hear();
        }
    });
    PHP);
$parent->expect('child ended with 0');
held('a');
same('', $parent->finish());
done();
--EXPECT--
ok
