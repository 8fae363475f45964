--TEST--
The gauges miss none of 1,200 processes that wait
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
Skip::underValgrind('too many processes');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

const CROWD = 1200;

Backend::freshTable();
$lock = new_lock();
$lock->lock('job:1');
$crowd = new Child(<<<'PHP'
    $lock = new_lock();
    for ($left = (int) $argv[1]; $left > 0; $left--) {
        if (pcntl_fork() === 0) {
            $lock->lock('job:1', INF);
        }
    }
    hear();
    PHP, [CROWD], lean: true);
until('all wait', fn() => Gauges::of('job:*') === [1, CROWD], interval: 0.05);
$crowd->stop();
Gauges::await('job:*', 1, 0);
done();
--EXPECT--
ok
