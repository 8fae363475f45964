--TEST--
In a daemon that closed its standard streams, none of our descriptors is 0, 1 or 2
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$report = Scratch::file('report');
$code = <<<'PHP'
    array_map(fclose(...), [STDIN, STDOUT, STDERR]);
    $lock = new_lock();
    $lock->lock('a');
    $lock->inspect('a');
    SLock::stats();
    $open = array_filter([0, 1, 2], fn($number) => is_link("/proc/self/fd/{$number}"));
    file_put_contents($argv[1], json_encode(array_map(fn($number) => readlink("/proc/self/fd/{$number}"), $open)));
    sleep(60);
    PHP;
$daemon = new Child($code, [$report], ['slock.log' => Scratch::file('log'), 'slock.log_level' => 'debug']);
until('it reports', fn() => file_get_contents($report) !== '');
same('[]', file_get_contents($report));
held('a');
done();
--EXPECT--
ok
