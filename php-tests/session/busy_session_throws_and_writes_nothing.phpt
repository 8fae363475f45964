--TEST--
A request that does not get the lock never reads or writes the session
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$start = <<<'PHP'
    try { session_start(); } catch (Throwable $thrown) { say($thrown::class); }
    say(session_status() === PHP_SESSION_NONE ? 'closed' : 'active');
    $_SESSION['n'] = 9;
    PHP;
on_back_ends(function () use ($start): void {
    $holder = new_lock();
    foreach (['new SessionHandler()', 'new SLock\Testing\StrictHandler()'] as $handler) {
        foreach ([0, 1] as $strict) {
            store($ini = session_ini(['session.use_strict_mode' => $strict]), 'n|i:1;');
            $holder->lock(lock_of());
            $child = new Child(wrap($handler, 'timeout: 0.05') . $start . 'hear(); session_id("' . SESSION_ID . '"); session_start(); $_SESSION["n"]++;', ini: $ini);
            $child->expect('SLock\TimeoutException');
            $child->expect('closed');
            $holder->clean();
            same(['', 'n|i:2;'], [$child->finish(), stored($ini)], 'a second session_start');
        }
    }

    // A fatal error or an exit during the wait leaves PHP with a session that is active and empty.
    $holder->lock(lock_of());
    foreach (extension_loaded('pcntl') ? ['str_repeat("x", 1 << 30)', 'exit(1)'] : [] as $ending) {
        $child = new Child(wrap(arguments: 'timeout: 30') . "pcntl_async_signals(true); pcntl_signal(SIGUSR1, fn() => {$ending}); session_start();", ini: $ini);
        Backend::awaitWaiter(lock_of(), $child->pid);
        $child->signal(SIGUSR1);
        $child->finish();
        same('n|i:2;', stored($ini), $ending);
    }
});

Backend::choose('redis', 'redis://127.0.0.1:' . free_port());
store($ini = session_ini(), 'n|i:1;');
same("SLock\\BackendException\nclosed\n", (new Child(wrap(arguments: 'timeout: 0') . $start, ini: $ini))->finish());
same('n|i:1;', stored($ini));
done();
--EXPECT--
ok
