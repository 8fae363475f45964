--TEST--
slock list shows the locks of every prefix, and slock release takes a name as shown, or a whole prefix
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$redis = new RedisServer();
$redis->command('SET', 'value', 'no lock');
foreach ([ini_get('slock.dsn'), $redis->dsn()] as $dsn) {
    $run = fn(int $status, string ...$arguments) => ends_with($status, slock("--dsn={$dsn}", ...$arguments));
    $names = fn(string ...$arguments) => array_column(json_decode($run(0, 'list', '--json', ...$arguments), true), 'mutex');
    [$plain, $shop] = [new \SLock($dsn), new \SLock($dsn, prefix: 'shop:')];
    $plain->lock('job');
    $shop->lockAll(['job', 'mail', 'report']);
    $shop->detach('report', 60);

    same(['shop:job', 'shop:mail', 'shop:report', 'job'], $names());
    same([['job', 'mail', 'report'], ['shop:mail']], [$names('--prefix=shop:'), $names('shop:mail')]);
    $run(1, 'list', 'value');
    $run(1, 'release', '--force', 'mail');
    $run(1, 'release', '--force', '--prefix=sl:', 'shop:mail');
    $run(0, 'release', '--force', 'shop:mail');

    contains('--force', $run(2, 'release', '--all', '--prefix=shop:'));
    contains('--prefix', $run(2, 'release', '--all', '--force'));
    contains('no name', $run(2, 'release', '--all', '--force', '--prefix=shop:', 'job'));
    same('{"released":["job","report"]}' . "\n", $run(0, 'release', '--all', '--force', '--json', '--prefix=shop:'));
    same(['job'], $names());
    error_log_of($shop->clean(...));
}

// A user who may touch only the keys under slock.prefix still sees those.
$redis->command('ACL', 'SETUSER', 'app', 'on', '>secret', '~sl:*', '~__slock__*', '&__slock__*', '+@all', '-@dangerous', '+info');
contains('job', ends_with(0, slock('list', "--dsn={$redis->dsn('user=app&password=secret')}")));
done();
--EXPECT--
ok
