--TEST--
An integer name is that advisory key, and any other is a key that SQL can compute
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$lock = new SLock($server->dsn());
$session = $server->session();
$ask = function (string $sql) use ($session) {
    $session->send("SELECT {$sql};");

    return $session->read();
};
$half = fn(string $name, int $from) => "('x' || substr(encode(sha256('{$name}'), 'hex'), {$from}, 8))::bit(32)::int";
$keys = array_map(fn($number) => [$number, "'{$number}'"], [0, 42, -42, 1 << 40, PHP_INT_MIN, PHP_INT_MAX]);
foreach (['order:7', '042', '9223372036854775808'] as $name) {
    $keys[] = [$name, "{$half($name, 1)}, {$half($name, 9)}"];
}
foreach ($keys as [$name, $key]) {
    $lock->lock($name);
    same('f', $ask("pg_try_advisory_lock_shared({$key})"), "{$name}");
    $lock->release($name);
    $lock->lockShared($name);
    same('f|t', $ask("pg_try_advisory_lock({$key}), pg_try_advisory_lock_shared({$key})"), "{$name}");
    $lock->release($name);

    same(false, $lock->tryLock($name));
    $seen = $lock->inspect($name);
    same(['shared', [null]], [$seen['mode'], array_column($seen['holders'], 'pid')]);
    same('t|t', $ask("pg_try_advisory_lock({$key}), pg_advisory_unlock_shared({$key})"));
    throws(TimeoutException::class, fn() => $lock->lock($name, 0.02));
    throws(TimeoutException::class, fn() => $lock->lockShared($name, 0.02));
    same('t', $ask("pg_advisory_unlock({$key})"));
}

$prefixed = new SLock($server->dsn(), prefix: 'app:');
$prefixed->lock(42);
same('t', $ask('pg_try_advisory_lock(42)'));
$elsewhere = new SLock(preg_replace('~/slock$~', '/postgres', $server->dsn()));
same([null, true], [$elsewhere->inspect(42), $elsewhere->tryLock(42)], 'another database');
lacks('WARNING', $server->log());
done();
--EXPECT--
ok
