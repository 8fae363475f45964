--TEST--
However a thread's request ends, its locks are free, the thread serves on, and other threads keep theirs
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$endings = [
    'return;' => '',
    'exit(1);' => '',
    'throw new Exception("uncaught");' => 'Uncaught Exception',
    'str_repeat("x", 1 << 30);' => 'Allowed memory size',
    '$lock->synchronized("b", fn() => str_repeat("x", 1 << 30));' => 'Allowed memory size',
    '(new Fiber(fn() => $lock->synchronized("b", fn() => str_repeat("x", 1 << 30))))->start();' => 'Allowed memory size',
    'set_time_limit(1); $lock->lock("kept", INF);' => 'Maximum execution time',
];
$host = new ThreadHost();
[$thread, $bystander] = [$host->thread(), $host->thread()->peer()];
$bystander->lock('kept');
foreach ($endings as $ending => $message) {
    $request = $thread->run('$lock = new_lock(ttl: 60); $lock->lock("a"); ' . $ending);
    for ($output = ''; ($line = $request->read()) !== 'request ended';) {
        $output .= $line;
    }
    $message === '' ? same('', $output) : contains($message, $output);
    // The request's end doesn't wait for a server's reply.
    new_lock()->synchronized(['a', 'b'], fn() => null, Backend::name() === 'shm' ? 0 : 10);
    held('kept');
}
same(true, $bystander->release('kept'));
$bystander->finish();
$host->shutDown();
done();
--EXPECT--
ok
