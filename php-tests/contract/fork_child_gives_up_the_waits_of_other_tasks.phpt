--TEST--
A wait that a child inherits from another task fails there, and goes on in the parent
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRevolt();
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$lock->lock('a');
$child = new Child(<<<'PHP'
    require getenv('REVOLT_AUTOLOAD');
    
    Revolt\EventLoop::queue(function () {
        try {
            new_lock()->synchronized('a', fn() => say('served'));
        } catch (SLock\BackendException $failure) {
            say($failure->getMessage());
        }
    });
    Revolt\EventLoop::delay(0.05, function () {
        // The child's first wait resumes those that it inherited.
        if (pcntl_fork() === 0) {
            new_lock()->synchronized('a', fn() => null);
        }
    });
    Revolt\EventLoop::run();
    pcntl_wait($status);
    PHP);
contains('forked', $child->read());
$lock->release('a');
same("served\n", $child->finish());
done();
--EXPECT--
ok
