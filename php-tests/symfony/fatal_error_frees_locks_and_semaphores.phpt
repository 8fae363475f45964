--TEST--
Symfony: a fatal error frees a lock and a semaphore at once
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $request = process(<<<'PHP'
        $locks = [symfony()->createLock('job', 300), semaphores()->createSemaphore('job', 3, 2)];
        say((int) ($locks[0]->acquire() && $locks[1]->acquire()));
        hear();
        str_repeat('x', 1 << 30);
        PHP);
    $request->expect('1');
    held('job', 'semaphore:job');
    contains('Allowed memory size', $request->finish());
    freed('job', 'semaphore:job');
});
done();
--EXPECT--
ok
