--TEST--
What onLost throws in the middle of an expression stops it there, and damages no variable
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    function pass(...$arguments) {}
    function blocked(SLock $lock, string $kept, int $case) {
        $lock->lock('job');
        pass($kept, $kept);
        "{$kept}{$kept}{$kept}{$case}";
        match ($case) {
            0 => pass(usleep(1_000_000), print('wrote')),
            1 => pass($kept, usleep(1_000_000)),
            2 => strlen(pass(second: usleep(1_000_000))),
            3 => "{$kept} {$GLOBALS['wait'](1_000_000)} {$kept}",
            4 => @usleep(1_000_000),
            5 => [$kept, usleep(1_000_000), print('wrote')],
            6 => new ArrayObject([$kept], (int) usleep(1_000_000)),
            7 => (function () use ($kept) { for ($i = 0;; $i++) { pass($i & 1 ? $kept : $i); } })(),
        };
        echo 'wrote';
    }
    $wait = 'usleep';
    $lock = new_lock(maxHold: 0.03, onLost: fn($loss) => throw $loss);
    error_reporting(E_ALL);
    foreach (range(0, 7) as $case) {
        $kept = str_repeat('A', 100);
        try {
            blocked($lock, $kept, $case);
        } catch (SLock\LostException) {
            $others = [str_repeat('B', 100), str_repeat('B', 100), str_repeat('B', 100)];
            echo $kept[0], error_reporting() === E_ALL ? '' : ' silenced';
        }
        SLock\Testing\error_log_of($lock->clean(...));
    }
    PHP;
same('AAAAAAAA', (new Child($code))->finish());
done();
--EXPECT--
ok
