--TEST--
metrics() passes promtool and repeats no series, whatever bytes the names have
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('promtool');
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$promtool = fn(string $text) => Process::run(['sh', '-c', 'promtool check metrics < "$0"', Scratch::file('metrics', $text)]);
throws(\RuntimeException::class, fn() => $promtool("slock_acquired_total{name=\"\"\"} 1\n"));
same('', $promtool(SLock::metrics()));

$lock = new_lock();
$names = [...array_map(fn($byte) => 'x' . chr($byte), range(0, 255)), 'x\\xff', "\"} 1\nevil 1", '(other)', 'x' . str_repeat('é', 2000), str_repeat("\xff", 4096)];
array_map(fn($name) => $lock->release($lock->lock($name)), $names);
$metrics = SLock::metrics();
same('', $promtool($metrics));
lacks("\nevil", $metrics);
preg_match_all('/^(slock_acquired_total\{.*\}) (\d+)$/m', $metrics, $series);
same(array_unique($series[1]), $series[1]);
same(count($names), array_sum(array_map(intval(...), $series[2])));
done();
--EXPECT--
ok
