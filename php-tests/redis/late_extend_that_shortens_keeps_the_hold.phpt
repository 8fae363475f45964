--TEST--
A shortening extend() that timed out and lands after a renewal lets nobody else in
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock\BackendException;

require __DIR__ . '/support/autoload.php';

$proxy = new Proxy(use_redis());
$lock = new_lock(dsn: $proxy->dsn('timeout=0.2'), ttl: 600);
$lock->lock('a');
$proxy->inflict(Mishap::Withhold, '/\r\nexactly\r\n/');
$proxy->requests();
throws(BackendException::class, static fn() => $lock->extend('a', 1.2));
$scripts = 0;
until('a renewal has overtaken the extend', static function () use ($proxy, &$scripts): bool {
    $scripts += count(preg_grep('/^EVAL/', $proxy->requests()));

    return $scripts > 1;
});
same(1, $proxy->mend());
throughout(1.5, static fn() => held('a'));
same(true, $lock->release('a'));
done();
--EXPECT--
ok
