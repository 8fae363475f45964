--TEST--
Two pools with their own /dev/shm both hold a name, and doctor fails until they share a folder
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessFpmTitles();
SLock\Testing\Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$ini = ['slock.dsn' => 'shm://', 'slock.prefix' => Backend::prefix()];
$mounts = [new PrivateShm(), new PrivateShm()];
$start = fn(array $ini) => array_map(fn(PrivateShm $mount) => new Fpm(1, $ini, wrapper: $mount->wrapper()), $mounts);
$sell = fn(Fpm $pool) => $pool->run('$lock = new SLock(); say($lock->tryLock("last unit") && $lock->detach("last unit", 60) ? "sold" : "busy");')->finish();

$pools = $start($ini);
same(["sold\n", "sold\n"], array_map($sell, $pools), 'the mistake');
foreach ([health($pools[0]), doctor(1, ini: $ini, wrapper: $mounts[1]->wrapper())] as $report) {
    same(false, $report['healthy']);
    same(1, substr_count(found($report, 'failure', 'agreement'), 'a /dev/shm of its own'));
    contains('another container', found($report, 'warning', 'scope'));
}
array_map(fn(Fpm $pool) => $pool->stop(), $pools);

$ini['slock.dsn'] = 'shm://' . Scratch::dir() . '/table';
$pools = $start($ini);
same(["sold\n", "busy\n"], array_map($sell, $pools));
contains('agree', found(health($pools[0]), 'ok', 'agreement'));
done();
--EXPECT--
ok
