--TEST--
Bad usage exits with 2 and names the fault
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

contains('slock run', ends_with(0, slock('--help')));
contains(phpversion('slock'), ends_with(0, slock('--version')));
$faults = [
    '' => 'Give one of',
    'dance' => 'Give one of',
    'list --colour' => '--colour',
    'list --skip' => 'does not take --skip',
    'list --json=1' => 'takes no value',
    'list --dsn' => 'needs a value',
    'list --dsn=memcached://host.invalid' => 'memcached',
    'list --dsn-env=NO_SUCH_VARIABLE' => 'is not set',
    'list a b' => 'one name',
    'release --force' => 'one name',
    'run job true' => 'then --',
    'run job --' => 'then --',
    'run --timeout=soon job -- true' => "not 'soon'",
    'run --timeout=-1 job -- true' => "not '-1'",
    'run --ttl=0 job -- true' => 'ttl',
    'run --max-time=0 job -- true' => '--max-time',
    'run --max-time=5x job -- true' => '250ms',
    'run --min-hold=inf job -- true' => 'a year',
    'run __slock__ -- true' => '__slock__',
    'top --interval=0' => '--interval',
];
foreach ($faults as $line => $fault) {
    contains($fault, ends_with(2, slock(...array_filter(explode(' ', $line)))));
}
contains('shm', ends_with(69, slock('list', '--dsn=flock://' . Scratch::dir())));
contains('slock extension', ends_with(69, new Process([Php::binary(), '-n', __DIR__ . '/../../bin/slock', 'list'])));
done();
--EXPECT--
ok
