--TEST--
A short seeded run under faults finds no violation
--CONFLICTS--
all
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

$redis = ['redis', 'redis-lease', 'redis-volatile', 'redis-allkeys', 'sentinel', 'cluster', 'redlock'];
$postgresql = which('postgres') === null || which('pgbouncer') === null ? [] : ['postgresql', 'postgresql-pgbouncer'];
$backends = [...$redis, ...$postgresql, 'shm', 'shm-lease', 'flock', ...(which('mariadbd') === null ? [] : ['mysql'])];
// Each Redis spends most of its time in its first grace period, so all run at once. A restart would add another.
$output = Process::run([Php::binary(), __DIR__ . '/../../torture/run.php', '--seed=1', '--seconds=1', '--jobs=7', '--faults=flush,disconnect,evict', '--backend=' . implode(',', $backends)], 170);
same(count($backends), preg_match_all('/holds: [1-9].*\n  faults: .*SIGKILL.*\n.*\n  violations: none/', $output), $output);
done();
--EXPECT--
ok
