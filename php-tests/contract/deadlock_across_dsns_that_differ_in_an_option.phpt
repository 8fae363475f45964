--TEST--
A name that is held through a DSN with another timeout is still held by oneself, also after exit
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$vary = fn(string $dsn) => str_contains($dsn, ':///') ? $dsn : $dsn . (str_contains($dsn, '?') ? '&' : '?') . 'timeout=17';
$dsn = implode(' ', array_map(fn($dsn) => $vary(preg_replace('/(?<=[?&])timeout=[^&]*&?/', '', $dsn)), (array) Backend::dsn()));
[$one, $other] = [new_lock(), new_lock(dsn: $dsn)];
$one->lock('a');
throws(\SLock\DeadlockException::class, fn() => $other->lock('a', 2));
same([false, false, true], [$other->tryLock('a'), $other->release('a'), $one->release('a')]);

$child = new Child(<<<'PHP'
    register_shutdown_function(fn() => say(new_lock(dsn: $argv[1])->synchronized('b', fn() => 'written')));
    (function () {
        $lock = new_lock();
        $lock->lock('b');
        exit();
    })();
    PHP, [$dsn]);
$child->expect('written');
same('', $child->finish());
done();
--EXPECT--
ok
