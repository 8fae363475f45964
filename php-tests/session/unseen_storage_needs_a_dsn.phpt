--TEST--
A handler whose storage can't be seen is never locked on one host unless the application says so
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$start = function (string $arguments, array $ini = []): string {
    $code = 'try { session_start(); echo "started"; } catch (LogicException $e) { echo $e->getMessage(); }';

    return (new Child(register("new SLock\\Bridge\\Session\\LockingHandler({$arguments})") . $code, ini: session_ini($ini)))->finish();
};
$subclass = 'new class extends SessionHandler { function read(string $id): string { return ""; } }';
$shared = new RedisServer();
foreach (['new SLock\Testing\PlainHandler()', 'new SLock\Testing\StrictHandler()', $subclass] as $handler) {
    foreach ([0, 1] as $strict) {
        $refusal = $start($handler, ['session.use_strict_mode' => $strict]);
        contains('cannot see where', $refusal);
        contains("dsn: 'shm://'", $refusal);
    }
    same('started', $start("{$handler}, ini_get('slock.dsn')"), 'with a DSN');
    same('started', $start($handler, ['slock.dsn' => $shared->dsn()]), 'with a slock.dsn that hosts share');
}
same('started', $start('new class extends SessionHandler {}'), 'a subclass that leaves the storage to PHP');
same('started', $start('new SessionHandler()', ['open_basedir' => dirname(__DIR__, 2) . ':/dev/shm:' . env('SLOCK_TEST_HOME')]), 'a folder outside open_basedir');
done();
--EXPECT--
ok
