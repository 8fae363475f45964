--TEST--
The checker catches a lock that overlaps, repeats fences, hides a loss or leaks
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessFpm();
Skip::underValgrind('all its work is done in other processes');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$expected = ['overlap' => 'overlapping holds', 'fence' => 'falling fence', 'silence' => 'unreported loss', 'leak' => 'stuck name'];
foreach ($expected as $defect => $violation) {
    $run = new Process([Php::binary(), __DIR__ . '/../../torture/run.php', '--seed=1', '--seconds=' . ($defect === 'leak' ? 1 : 20), "--broken={$defect}"]);
    $output = $run->finish(60);
    contains("    {$violation}: ", $output);
    same(1, $run->wait(), $output);
}
done();
--EXPECT--
ok
