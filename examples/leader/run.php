<?php

// Leader election that survives a crash and a stalled leader. Run: php examples/leader/run.php

declare(strict_types=1);

namespace SLock\Examples;

use SLock\Testing\Php;
use SLock\Testing\Process;
use SLock\Testing\RedisServer;
use SLock\Testing\Scratch;

require __DIR__ . '/../support.php';

$redis = new RedisServer();
$join = static fn(): Process => new Process([...Php::command(['error_log' => Scratch::file('errors.log')]), __DIR__ . '/node.php', $redis->dsn()]);

$a = $join();
echo "A {$a->read()}, then {$a->read()}\n";
$b = $join();
echo "B {$b->read()}\n";

echo "A is killed.\n";
$a->kill();
echo "B {$b->read()}\n";
$c = $join();
echo "C {$c->read()}\n";

echo "B stalls beyond its lease.\n";
$b->freeze();
echo "C {$c->read()}\n";
$b->thaw();
echo "B wakes up, {$b->read()} and {$b->read()}\n";

echo "C is killed.\n";
$c->kill();
echo "B {$b->read()}\n";
