<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$redis = ['redis', 'redis-lease', 'redis-volatile', 'redis-allkeys', 'sentinel', 'cluster', 'redlock'];
$postgresql = which('postgres') === null || which('pgbouncer') === null ? [] : ['postgresql', 'postgresql-pgbouncer'];
$backends = [...$redis, ...$postgresql, 'shm', 'shm-lease', 'flock', ...(which('mariadbd') === null ? [] : ['mysql'])];
$output = Process::run([Php::binary(), __DIR__ . '/../../torture/run.php', '--seed=1', '--seconds=1', '--jobs=4', '--faults=flush,restart,evict', '--backend=' . implode(',', $backends)], 170);
same(count($backends), preg_match_all('/holds: [1-9].*\n  faults: .*SIGKILL.*\n.*\n  violations: none/', $output), $output);
done();
