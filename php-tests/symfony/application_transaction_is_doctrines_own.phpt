--TEST--
A Symfony application: transaction() nests and rolls back as Doctrine's own does
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessExtension('pdo_sqlite');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Backend::choose('shm', Backend::start('shm'));
putenv('APP_DATABASE={"driver": "pdo_sqlite", "memory": true}');
configure_bundle();
$services = services();
[$db, $transactions] = [$services->get('db'), $services->get('transactions')];
$run = static fn(callable $callback): mixed => $transactions->transaction(['a', 'b'], $db, $callback);
$insert = static fn(): int => $db->insert('t', ['a' => 1]);
$db->executeStatement('CREATE TABLE t (a)');

same('result', $run(static function () use ($db, $services, $insert): string {
    $services->get('locks')->createLock('inner')->acquire();
    $db->transactional($insert);
    held('a', 'b', 'inner');

    return 'result';
}));
throws(\DomainException::class, static fn() => $run(static fn() => $insert() && throw new \DomainException()));
throws(\LogicException::class, static fn() => $run(static fn() => $insert() && $db->beginTransaction()), 'must end each transaction');
throws(\ValueError::class, static fn() => $db->transactional(static fn() => $run($insert)));
same([0, 1], [$db->getTransactionNestingLevel(), $db->fetchOne('SELECT count(*) FROM t')]);
free('a', 'b', 'inner');

// Only a test may be wrapped in a transaction that DBAL doesn't know of.
$db->getNativeConnection()->beginTransaction();
throws(\ValueError::class, static fn() => $run($insert));
done();
--EXPECT--
ok
