--TEST--
Each session function makes the calls that it makes without the wrapper, under the lock, and a closed session is free
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

// Prints each call, and notes any that touches a session, or closes one, without its lock.
$spy = <<<'PHP'
    ob_start();
    function locks(): array { return array_column(briefly(new_lock())->locks(), 'mutex'); }
    function name(string $id): string { return 'session/' . substr(hash('sha256', $id), 0, 32); }
    $spy = function (string $method, ?string $id) use ($argv): void {
        say("{$method} " . preg_replace('/^(?!Secret|created).+/', 'random', $id ?? ''));
        $needsLock = in_array($method, ['read', 'write', 'updateTimestamp', 'destroy', 'close']) || $method === 'validateId' && str_starts_with($id, 'Secret');
        if ($argv[1] && $needsLock && !in_array(name($id ?? session_id()), locks())) { say('UNLOCKED'); }
    };
    PHP;
$steps = <<<'PHP'
    $steps = [
        'session_start();', '$_SESSION["n"] = 2; session_reset(); say($_SESSION["n"]);', 'say(session_gc());', 'say(strlen(session_create_id()));',
        '@session_start();', 'session_write_close();',
        'session_start(["lazy_write" => 0]);', 'session_write_close();',
        'session_start(["read_and_close" => true]);',
        'session_start(); $_SESSION["n"] = 3;', 'session_abort();',
        'session_start(); say($_SESSION["n"]++);', 'session_regenerate_id();', 'session_regenerate_id(true);', 'session_write_close();',
        'session_start(); say($_SESSION["n"]);', 'session_destroy();',
        'session_start(); say(count($_SESSION));', 'session_write_close();',
        'session_id("SecretButUnknown"); session_start(); say((int) (session_id() === "SecretButUnknown"));', 'session_write_close();',
    ];
    foreach ($steps as $step) {
        say($step);
        eval(str_replace('say(', 'SLock\Testing\say(', $step));
        $expected = session_status() === PHP_SESSION_ACTIVE ? [name(session_id())] : [];
        if ($argv[1] && locks() !== $expected) { say('WRONG LOCKS'); }
    }
    PHP;
on_back_ends(function () use ($spy, $steps): void {
    foreach (['new SLock\Testing\PlainHandler($spy)', 'new SLock\Testing\StrictHandler($spy)'] as $handler) {
        foreach ([0, 1] as $strict) {
            $run = function (string $setup, int $wrapped) use ($spy, $steps, $strict): string {
                store($ini = session_ini(['session.use_strict_mode' => $strict]), 'n|i:1;');

                return (new Child($spy . $setup . $steps, [$wrapped], $ini))->finish();
            };
            $bare = $run(register($handler), 0);
            contains("session_destroy();\ndestroy", $bare);
            same($bare, $run(wrap($handler), 1), "{$handler}, strict mode {$strict}");
        }
    }
});
done();
--EXPECT--
ok
