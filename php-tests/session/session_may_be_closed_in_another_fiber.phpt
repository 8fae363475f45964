--TEST--
A session that one fiber started is written and released by another
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$inFiber = fn(string $code) => "\$fibers[] = \$fiber = new Fiber(function () { {$code} Fiber::suspend(); }); \$fiber->start();";
$start = 'session_start(); $_SESSION["n"]++; say("started"); hear();';
$close = 'try { session_write_close(); say("closed"); } catch (SLock\LostException) { say("lost"); } hear();';
on_back_ends(function () use ($inFiber, $start, $close): void {
    foreach ([$inFiber($start) . $close, $start . $inFiber($close), $inFiber($start) . $inFiber($close)] as $code) {
        foreach ([false, true] as $isTakenOver) {
            store($ini = session_ini(), 'n|i:1;');
            $child = new Child(wrap() . $code, ini: $ini + ['error_log' => Scratch::file('errors.log')]);
            $child->expect('started');
            $other = new_lock();
            if ($isTakenOver) {
                $other->forceRelease(lock_of());
                $other->lock(lock_of());
            }
            $child->send();
            $child->expect($isTakenOver ? 'lost' : 'closed');
            same([$isTakenOver, $isTakenOver ? 'n|i:1;' : 'n|i:2;'], [$other->release(lock_of()), stored($ini)], $code);
            freed(lock_of());
            same('', $child->finish());
        }
    }
});

Backend::choose('flock', Backend::start('flock'));
store($ini = session_ini(), 'n|i:1;');
same(["started\nclosed\n", 'n|i:2;'], [(new Child(wrap() . $start . $inFiber($close), ini: $ini))->finish(), stored($ini)], 'on flock');
done();
--EXPECT--
ok
