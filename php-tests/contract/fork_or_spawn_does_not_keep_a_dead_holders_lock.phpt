--TEST--
A child or program that outlives a killed holder does not keep its lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$lock = new_lock();
$offspring = [
    'fork' => '$pid = pcntl_fork(); if ($pid === 0) { say(getmypid()); sleep(60); }',
    'fork-that-locks' => '$pid = pcntl_fork(); if ($pid === 0) { $lock->lock(uniqid()); say(getmypid()); sleep(60); }',
    'proc-open' => '$program = proc_open(["sh", "-c", "echo $$; exec sleep 60"], [], $pipes);',
    'exec' => 'say(exec("sleep 60 >/dev/null & echo $!"));',
];
foreach ($offspring as $kind => $start) {
    $code = '$lock = new_lock(ttl: (float) $argv[2]); $lock->lock($argv[1]); ' . $start . ' hear();';
    $holder = new Child($code, [$kind, Backend::renewedLease()]);
    $survivor = (int) $holder->read();
    same(false, $lock->tryLock($kind));
    $holder->kill();
    Backend::checkRecovery(fn() => $lock->lock($kind));
    check($survivor > 0 && posix_kill($survivor, 0), "the {$kind} lives on");
    $holder->stop();
}
done();
--EXPECT--
ok
