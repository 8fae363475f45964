--TEST--
A password that a raw @ or ? cuts short is a ValueError that shows no part of it
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

foreach (['redis', 'redis+cluster', 'mysql'] as $scheme) {
    foreach (['p@hunter2/word', 'p@ss?hunter2=c', '123?hunter2=c', '123?timeout=hunter2', '?hunter2', 'hunter2?'] as $password) {
        $thrown = throws(\ValueError::class, fn() => new \SLock("{$scheme}://user:{$password}@host.invalid/0"));
        lacks('hunter2', $thrown->getMessage());
    }
}
done();
--EXPECT--
ok
