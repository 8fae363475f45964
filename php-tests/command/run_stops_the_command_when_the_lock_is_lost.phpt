--TEST--
slock run stops the command, politely and then by force, when the lock is taken away
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$run = slock('run', '--grace=20', 'job', '--', 'sh', '-c', 'trap "echo tidied; exit" TERM; echo ready; read -r _');
$run->expect('ready');
ends_with(0, slock('release', '--force', 'job'));
$run->expect('tidied');
contains('lost', ends_with(70, $run));

$run = slock('run', '--grace=0.2', 'job', '--', 'sh', '-c', FAMILY);
$family = family($run);
takes(0.2, 3.0, fn() => [(new \SLock())->forceRelease('job'), ends_with(70, $run)]);
same([], alive($family));
done();
--EXPECT--
ok
