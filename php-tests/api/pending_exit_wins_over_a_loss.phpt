--TEST--
A loss that is found while exit is under way ends the script cleanly
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = new_lock();
    $lock->synchronized('a', function () use ($lock) {
        $lock->forceRelease('a');

        // Its destructor runs as synchronized() drops the result to throw.
        return new class {
            public function __destruct()
            {
                exit(7);
            }
        };
    });
    say('went on');
    PHP;
// With these, glibc overwrites freed memory, so that using the discarded exception crashes.
$child = new Child($code, wrapper: ['env', 'USE_ZEND_ALLOC=0', 'GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=165']);
same(['', 7], [$child->finish(), $child->wait()]);
free('a');
done();
--EXPECT--
ok
