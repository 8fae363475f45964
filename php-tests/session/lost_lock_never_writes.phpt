--TEST--
A request that lost the lock is told, and leaves the next holder's data alone
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$catch = fn(string $code) => "try { {$code} } catch (SLock\\LostException \$lost) { say('lost ' . \$lost->mutex); }";
$lost = 'lost ' . lock_of();
$cases = [
    [$catch('$_SESSION["n"] = 9; session_write_close();'), $lost, 'n|i:2;'],
    [$catch('session_write_close();'), $lost, 'n|i:2;'],
    [$catch('$_SESSION["n"] = 9; session_regenerate_id();'), $lost, 'n|i:2;'],
    [$catch('session_destroy();'), $lost, null],
    ['$_SESSION["n"] = 9;', 'The session was not written', 'n|i:2;'],
];
on_back_ends(function () use ($cases, $catch, $lost): void {
    foreach ($cases as [$code, $message, $data]) {
        store($ini = session_ini(), 'n|i:1;');
        $loser = new Child(wrap() . 'session_start(); fwrite(STDOUT, "started\n"); hear();' . $code, ini: $ini);
        $loser->expect('started');
        check(new_lock()->forceRelease(lock_of()), 'the session was locked');
        same('', (new Child(wrap() . 'session_start(); $_SESSION["n"]++;', ini: $ini))->finish());
        contains($message, $loser->finish());
        same($data, stored($ini), $code);
    }

    $released = new Child(wrap() . 'session_start(); SLock::releaseAll(); $_SESSION["n"] = 9;' . $catch('session_write_close();'), ini: $ini);
    same(["{$lost}\n", 'n|i:2;'], [$released->finish(), stored($ini)]);
});
done();
--EXPECT--
ok
