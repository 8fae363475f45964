--TEST--
When only the rear of a table is overwritten, no name has two holders who both think it theirs
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$quiet = ['slock.shm_size' => '1M', 'error_log' => '/dev/null'];
$names = range(1, 100);
foreach (preg_grep('/ after /', Damage::KINDS) as $kind) {
    $path = Backend::freshTable();
    [$holder, $newcomer] = [new Peer(ini: $quiet), new Peer(ini: $quiet)];
    $holder->lockAll($names);
    Damage::inflict($kind, $path);
    $twice = fn(int $name) => Damage::letsIn($newcomer, (string) $name) && Damage::outcome(fn() => $holder->release($name)) === true;
    same(0, count(array_filter($names, $twice)), "{$kind}: names held twice");
}
done();
--EXPECT--
ok
