--TEST--
A forked child holds nothing, and its exit leaves the parent's lock held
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
    $lock = new_lock(ttl: SLock\Testing\LEASE);
    $lock->lock('a');
    $steps = [
        fn() => [$lock->holds('a'), $lock->remaining('a'), $lock->release('a'), $lock->tryLock('a')],
        fn() => [$lock->clean(), SLock::releaseAll()],
        fn() => 'only exits',
        function () use ($lock) {
            try {
                $lock->lock('a', 0.05);
            } catch (SLock\Exception $thrown) {
                return $thrown->getMessage();
            }
        },
    ];
    foreach ($steps as $step) {
        if (pcntl_fork() === 0) {
            say(json_encode($step()));
            exit();
        }
        pcntl_wait($status);
    }
    say('children gone');
    hear();
    say(json_encode([$lock->holds('a'), $lock->release('a')]));
    PHP);
array_map($parent->expect(...), ['[false,null,false,false]', '[null,null]', '"only exits"', '"lock timeout."', 'children gone']);
held('a');
same("[true,true]\n", $parent->finish());
done();
--EXPECT--
ok
