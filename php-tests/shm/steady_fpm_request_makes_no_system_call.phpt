--TEST--
An FPM request that locks a new name makes no more system calls than one that doesn't lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessFpm();
Skip::unlessRoot();
Skip::unlessProgram('strace');
Skip::underValgrind('it makes system calls of its own');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::freshTable();
$fpm = new Fpm(workers: 1);
$script = Scratch::file('request.php', '<?php if ($_GET["id"]) { $lock = new SLock(); $lock->release($lock->lock("order:{$_GET["id"]}")); } echo getmypid();');
$request = fn(int $id) => $fpm->request($script, ['id' => $id])->finish();
$pid = array_map($request, range(1, 5))[0];
// The statistics join the watchdog at their next check.
usleep(600_000);
$request(6);

$trace = Scratch::file('trace');
$strace = new Process(['strace', '-o', $trace, '-e', 'trace=!read,write,poll,close,recvfrom', '-p', $pid]);
contains('attached', $strace->read());
$calls = function (int ...$ids) use ($request, $trace): array {
    // A request's last calls come after its reply, and before the accept() that strace shows as unfinished.
    $settle = fn() => [$request(0), until('the worker is idle', fn() => preg_match('/^accept4?\([^\n]*\z/m', file_get_contents($trace)) === 1)];
    $settle();
    $before = count(file($trace));
    array_map($request, $ids);
    $settle();

    return array_count_values(array_map(fn($line) => strtok($line, '('), array_slice(file($trace), $before)));
};
$without = $calls(...array_fill(0, 20, 0));
check($without !== [], 'strace sees calls');
same($without, $calls(...range(101, 120)));
done();
--EXPECT--
ok
