--TEST--
Symfony: without autoRelease a lock outlives its process, and a serialized Key releases it
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\Exception\UnserializableKeyException;
use Symfony\Component\Lock\Key;

require __DIR__ . '/support.php';

on_back_ends(function () {
    foreach (['acquire', 'acquireRead'] as $method) {
        $request = process(<<<'PHP'
            $key = new Symfony\Component\Lock\Key('job');
            symfony()->createLockFromKey($key, 30, false)->{$argv[1]}();
            echo base64_encode(serialize($key));
            PHP, $method);
        $key = unserialize(base64_decode($request->finish(), true));
        held('job');
        $lock = symfony()->createLockFromKey($key, 30, false);
        same(true, $lock->isAcquired());
        $lock->release();
        free('job');
    }

    // Symfony's normalizer sends a Key's state as JSON.
    $sender = symfony()->createLockFromKey($key = new Key('job'), 30, false);
    $sender->acquire();
    $copy = with_json_state(new Key('job'), json_state($key));
    same(true, $sender->isAcquired());
    held('job');
    symfony()->createLockFromKey($copy)->release();
    free('job');

    // Cycles are destroyed at shutdown, in no helpful order.
    $request = process(<<<'PHP'
        $app = new stdClass();
        $app->all = [$app, symfony()->createLock('kept', 30, false), symfony()->createLock('auto', 30)];
        say((int) ($app->all[1]->acquire() && $app->all[2]->acquire()));
        PHP);
    same("1\n", $request->finish());
    between(20, 31, new_lock()->inspect('kept')['holders'][0]['remaining'], 'lease');
    freed('auto');
});

on_back_ends(function () {
    $lock = symfony()->createLockFromKey($key = new Key('job'));
    $lock->acquire();
    throws(UnserializableKeyException::class, fn() => serialize($key));
    held('job');
}, 'flock');
done();
--EXPECT--
ok
