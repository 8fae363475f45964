--TEST--
Laravel: the driver passes values on, and refuses a set-up that could not keep Laravel's promises
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessExtension('mbstring');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    foreach (['file', 'array'] as $values) {
        $cache = laravel(['values' => $values]);
        same([true, false, 3, 2], [$cache->add('n', 1, 60), $cache->add('n', 9, 60), $cache->increment('n', 2), $cache->decrement('n')]);
        $cache->putMany(['a' => 'A'], 60);
        $cache->forever('b', 'B');
        same(['a' => 'A', 'b' => 'B', 'n' => 2], $cache->store($values)->many(['a', 'b', 'n']));
        $cache->forget('a');
        same(['a' => null, 'b' => 'B'], $cache->many(['a', 'b']));
        $cache->flush();
        same(null, $cache->get('b'));
    }
    $cache->tags('people')->put('name', 'value', 60);
    same('value', $cache->store('array')->tags('people')->get('name'));

    throws(\InvalidArgumentException::class, laravel(['values' => null])->store(...), "'values'");
    throws(\SLock\UnsupportedException::class, laravel(['dsn' => 'flock://' . Scratch::dir()])->store(...));
}, 'shm');
done();
--EXPECT--
ok
