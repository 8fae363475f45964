--TEST--
Tasks of a shutdown function take turns on a destroyed object's hold
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRevolt();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$child = new Child(<<<'PHP'
    require getenv('REVOLT_AUTOLOAD');
    
    register_shutdown_function(function () {
        $tasks = new SLock\Testing\Tasks('revolt');
        $turn = fn() => new_lock()->synchronized('a', function () use ($tasks) { say('in'); $tasks->sleep(0.02); say('out'); });
        $tasks->run($turn, $turn);
    });
    (function () { $lock = new_lock(); $lock->lock('a'); exit; })();
    PHP);
same("in\nout\nin\nout\n", $child->finish());
done();
--EXPECT--
ok
