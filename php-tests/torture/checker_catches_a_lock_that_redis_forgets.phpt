--TEST--
Flushes and eviction really take locks away: the checker finds overlaps in Symfony's and Laravel's
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessFpm();
Skip::unlessExtension('redis');
Skip::unlessLibrary('Symfony/Component/Lock/autoload.php');
Skip::unlessLibrary('Illuminate/Cache/autoload.php');
Skip::underValgrind('all its work is done in other processes');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

foreach ([['symfony', 'redis', 'flush'], ['laravel', 'redis-volatile', 'evict']] as [$library, $backend, $fault]) {
    $options = ['--seed=1', '--seconds=7', "--library={$library}", "--backend={$backend}", "--faults={$fault}"];
    contains('violations: overlapping holds', Process::run([Php::binary(), __DIR__ . '/../../torture/run.php', ...$options], 90));
}
done();
--EXPECT--
ok
