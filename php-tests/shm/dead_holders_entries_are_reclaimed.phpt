--TEST--
Names that dead holders left, and nobody asks for again, do not fill the table
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$code = <<<'PHP'
    $lock = new_lock();
    try {
        for ($count = 0; $lock->tryLock(str_pad("{$argv[1]}-{$count}", (int) $argv[2], '.')); $count++);
    } catch (SLock\BackendException) {
        say($count);
        hear();
    }
    PHP;
foreach ([10, 1000] as $length) {
    $counts = [];
    foreach (range(1, 4) as $round) {
        $filler = new Child($code, [$round, $length], ['slock.shm_size' => '1M']);
        $counts[] = (int) $filler->read();
        $filler->kill();
    }
    between(0.5, 1, min($counts) / max($counts), 'least over most of ' . implode(', ', $counts) . ':');
}
done();
--EXPECT--
ok
