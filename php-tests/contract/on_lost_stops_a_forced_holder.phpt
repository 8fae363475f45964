--TEST--
onLost hears of a forced release while the holder computes, waits or returns from I/O
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$operator = new_lock(renew: false, ttl: 60);
$operator->lock('busy');
$holder = new Child(<<<'PHP'
    $calls = 0;
    $lock = new_lock(timeout: 60, onLost: function (SLock\LostException $loss) use (&$calls) {
        $calls++;
        throw $loss;
    });
    while (($work = hear()) !== null) {
        $lock->lock('job');
        try {
            say('working');
            match ($work) {
                'compute' => (function () { for (;;); })(),
                'wait' => $lock->lock('busy'),
                'read' => hear(),
            };
            say('wrote');
        } catch (SLock\LostException $loss) {
            say(json_encode([now(), $loss->mutex, $loss->getMessage()]));
        }
        usleep(50_000);
        SLock\Testing\throws(SLock\LostException::class, fn() => $lock->release('job'));
        SLock\Testing\same([1, 0], [$calls, $calls = 0]);
    }
    PHP);
// A proxy without pub/sub leaves the news to the next renewal.
$bound = Backend::name() === 'twemproxy' ? 0.35 : 0.1;
foreach (['compute', 'wait', 'compute', 'wait', 'read'] as $work) {
    $holder->send($work);
    $holder->expect('working');
    $watch = new Stopwatch();
    same(true, $operator->forceRelease('job'));
    if ($work === 'read') {
        same(false, $holder->speaks(LEASE), 'an interrupted read');
        $watch = new Stopwatch();
        $holder->send('the answer');
    }
    [$heard, $name, $message] = json_decode($holder->read(), flags: JSON_THROW_ON_ERROR);
    $watch->lasted(0, $bound, $heard - $watch->started);
    same('job', $name);
    contains('"job" was lost', $message);
}
same('', $holder->finish());
done();
--EXPECT--
ok
