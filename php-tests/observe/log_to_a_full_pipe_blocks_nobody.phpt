--TEST--
Writers that share a full pipe go on locking, keep their lines whole, and tell how many they dropped
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('posix');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = new_lock();
    for ($round = 0; $round < 1000; $round++) {
        $lock->release($lock->lock(str_repeat('x', 1000) . getmypid()));
    }
    say('done');
    hear();
    $lock->release($lock->lock('last'));
    PHP;
$path = Scratch::dir() . '/pipe';
posix_mkfifo($path, 0o600);
$pipe = fopen($path, 'r+');
stream_set_blocking($pipe, false);
$ini = ['slock.log' => 'php://stderr', 'slock.log_level' => 'debug', 'slock.long_hold' => 100];
$writers = array_map(fn() => new Child($code, [], $ini, ['sh', '-c', 'exec "$@" 2>"$0"', $path]), range(1, 3));
array_map(fn($writer) => $writer->expect('done'), $writers);
$lines = stream_get_contents($pipe);
foreach ($writers as $writer) {
    same('', $writer->finish());
}
$events = array_map(fn($line) => json_decode($line, true, flags: JSON_THROW_ON_ERROR), explode("\n", trim($lines . stream_get_contents($pipe))));
between(7, 1000, count($events), 'lines');
same(3 * 2002, count($events) + array_sum(array_column($events, 'dropped')));
done();
--EXPECT--
ok
