--TEST--
A child of a process that has waited under Revolt waits there too, also with its standard input closed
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

$child = new Child(<<<'PHP'
    require getenv('REVOLT_AUTOLOAD');
    $tasks = new SLock\Testing\Tasks('revolt');
    $lock = new_lock();
    $turn = fn() => $lock->synchronized('a', fn() => $tasks->sleep(0.02));
    $tasks->run($turn, $turn);
    $pid = pcntl_fork();
    fclose(STDIN);
    $tasks->run($turn, $turn, $turn);
    $pid === 0 or pcntl_wait($status);
    say(str_contains((string) @readlink('/proc/self/fd/0'), 'timerfd') ? 'descriptor 0 was taken' : 'done');
    PHP);
same("done\ndone\n", $child->finish());
done();
--EXPECT--
ok
