--TEST--
A fatal error frees the locks of both frameworks at once
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $request = process(<<<'PHP'
        $locks = [symfony()->createLock('symfony', 300), laravel()->lock('laravel', 300)];
        say((int) ($locks[0]->acquire() && $locks[1]->get()));
        hear();
        str_repeat('x', 1 << 30);
        PHP);
    $request->expect('1');
    same(['symfony', 'laravel'], busy('symfony', 'laravel'));
    contains('Allowed memory size', $request->finish());
    soon_free('symfony', 'laravel');
});
done();
--EXPECT--
ok
