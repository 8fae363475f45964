--TEST--
A busy worker's counts are exact while it sits idle, and go to a new file if theirs is deleted or cut short
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$path = Backend::freshTable();
$worker = new Peer();
$work = function () use ($worker): void {
    $worker->lockAll(array_map(fn($id) => "job:{$id}", range(1, 1000)));
    $worker->clean();
};
$counted = fn() => SLock::stats()['shm']['job:*']['hold']['count'] ?? 0;
$work();
same(1000, $counted());
foreach ([unlink(...), fn($file) => file_put_contents($file, '')] as $damage) {
    $damage("{$path}+stats");
    same(0, $counted());
    takes(0, 3, fn() => until('the worker counts in the new file', fn() => [$work(), $counted()][1] > 0, interval: 0.05));
}
done();
--EXPECT--
ok
