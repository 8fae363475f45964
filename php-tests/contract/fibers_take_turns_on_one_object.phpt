--TEST--
Fibers exclude each other, also on one object, while the loop keeps running
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$shared = new_lock(sleep: Loop::sleep(...), reentrant: true);
[$inside, $turns] = [0, 0];
$section = function () use (&$inside, &$turns) {
    same(1, ++$inside, 'fibers inside');
    Loop::sleep(0.01);
    $inside--;
    $turns++;
};
$worker = fn(SLock $lock) => fn() => array_map(fn() => $lock->synchronized('a', $section, 20), range(1, 3));
Loop::run($worker($shared), $worker($shared), $worker($shared), $worker(new_lock(sleep: Loop::sleep(...))));
same(12, $turns);
free('a');
done();
--EXPECT--
ok
