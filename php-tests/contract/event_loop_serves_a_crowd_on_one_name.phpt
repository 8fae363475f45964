--TEST--
200 tasks that want one name are all served, one at a time and in order
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = $tasks->lock(timeout: 25);
    [$served, $inside] = [[], 0];
    $tasks->run(...array_map(function ($number) use ($tasks, $lock, &$served, &$inside) {
        return function () use ($tasks, $lock, $number, &$served, &$inside) {
            $lock->lock('a');
            $served[] = $inside++ === 0 ? $number : 'overlap';
            $tasks->sleep(0.001);
            $inside--;
            $lock->release('a');
        };
    }, range(1, 200)));
    say(json_encode($served));
    PHP;
foreach (Tasks::children($code) as $scheduler => $child) {
    $output = $child->finish();
    $served = json_decode($output);
    check(is_array($served), "the tasks under {$scheduler} end without an error: {$output}");
    // There the tasks poll, and a newcomer may be first.
    if ($scheduler === 'sleep' && in_array(Backend::name(), ['shm', 'flock'], true)) {
        sort($served);
    }
    same(range(1, 200), $served, "tasks under {$scheduler}");
}
done();
--EXPECT--
ok
