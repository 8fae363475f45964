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
$force = static function (string $work) use ($holder, $operator): float {
    $holder->send($work);
    $holder->expect('working');
    $forced = now();
    same(true, $operator->forceRelease('job'));
    if ($work === 'read') {
        usleep(300_000);
        $holder->send('the answer');
    }
    [$heard, $name, $message] = json_decode($holder->read(), flags: JSON_THROW_ON_ERROR);
    same('job', $name);
    contains('"job" was lost', $message);

    return $heard - $forced;
};
// A proxy without pub/sub leaves the news to the next renewal.
$bound = Backend::name() === 'twemproxy' ? 0.35 : 0.1;
usually_within($bound, 5, static fn() => $force('compute'));
usually_within($bound, 5, static fn() => $force('wait'));
$force('read');
same('', $holder->finish());
done();
--EXPECT--
ok
