--TEST--
After a fatal error, a shutdown function may lock what the script held, but not what it holds itself
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    register_shutdown_function(function () {
        [$one, $other] = [new_lock(), new_lock()];
        say($one->synchronized('a', fn() => 'written'));
        $one->lockAll(['a', 'b']);
        say(json_encode([$other->tryLock('a'), $other->tryLock('b')]));
        $one->clean();
        say('released');
        hear();
    });
    $lock = new_lock();
    $lock->lock('a');
    @trigger_error('fatal', E_USER_ERROR);
    PHP, ini: ['error_reporting' => 1]);
array_map($child->expect(...), ['written', '[false,false]', 'released']);
held('a');
same('', $child->finish());
done();
--EXPECT--
ok
