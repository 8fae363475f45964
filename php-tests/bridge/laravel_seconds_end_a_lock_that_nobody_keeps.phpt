--TEST--
Laravel: a lock is renewed while its object lives, and otherwise ends after its seconds
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessExtension('mbstring');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(function () {
    $kept = laravel()->lock('kept', 1);
    $refreshed = laravel(['renew' => false])->lock('refreshed', 1);
    $unrenewed = laravel(['renew' => false])->lock('unrenewed', 1);
    same([true, true, true], [$kept->get(), $refreshed->get() && $refreshed->refresh(30), $unrenewed->get()]);
    same(true, laravel()->lock('dropped', 1)->get());
    takes(0.8, 3.0, fn() => (new Peer())->lockAll(['dropped', 'unrenewed']));
    same(['kept', 'refreshed'], busy('kept', 'refreshed'));
    same([false, false, true], [$unrenewed->refresh(), $unrenewed->release(), $refreshed->release()]);
    unset($kept);
    // The destructor doesn't wait for the server's reply. The lease would last longer than this.
    same('kept', (new Peer())->lock('kept', Backend::name() === 'shm' ? 0 : 0.25));
});
done();
--EXPECT--
ok
