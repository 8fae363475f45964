--TEST--
A forked child that ends neither writes its parent's session nor frees it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function (): void {
    store($ini = session_ini(), 'n|i:1;');
    $handler = 'new SLock\Testing\PlainHandler(fn($method) => $method === "write" && say("write"))';
    $parent = new Child(wrap($handler) . 'session_start(); pcntl_fork() or exit(7); pcntl_wait($status); say(pcntl_wexitstatus($status)); hear(); $_SESSION["n"]++;', ini: $ini);
    $parent->expect('7');
    held(lock_of());
    same(["write\n", 'n|i:2;'], [$parent->finish(), stored($ini)]);
});
done();
--EXPECT--
ok
