--TEST--
Workers that lock in a loop while their table is deleted again and again lose no update
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$path = Backend::freshTable();
[$counter, $stop] = [Scratch::file('counter', '0'), Scratch::dir() . '/stop'];
$code = <<<'PHP'
    [$lock, $file] = [new_lock(), fopen($argv[1], 'r+')];
    stream_set_read_buffer($file, 0);
    for ($added = 0; !file_exists($argv[2]); $added++) {
        $lock->lock('counter', 20);
        rewind($file);
        $next = (string) ((int) fread($file, 20) + 1);
        usleep(200);
        rewind($file);
        fwrite($file, $next);
        $lock->release('counter');
        usleep(500);
    }
    say($added);
    PHP;
$start = fn() => new Child($code, [$counter, $stop], ['slock.shm_size' => '1M']);
$workers = [$start(), $start()];
foreach (range(1, 4) as $round) {
    $before = (int) file_get_contents($counter);
    until('they work on a new table', fn() => (clearstatcache() ?? true) && is_file($path) && (int) file_get_contents($counter) > $before + 200);
    unlink($path);
    $workers[] = $start();
}
touch($stop);
same(array_sum(array_map(fn($worker) => (int) $worker->read(), $workers)), (int) file_get_contents($counter));
done();
--EXPECT--
ok
