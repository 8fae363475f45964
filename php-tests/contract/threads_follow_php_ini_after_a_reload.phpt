--TEST--
A server that starts PHP again in the same process locks as before, under the settings that php.ini has now
--SKIPIF--
<?php
require __DIR__ . '/../support/autoload.php';
SLock\Testing\Skip::unlessThreads();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$quiet = ['display_errors' => '0', 'log_errors' => '1', 'error_log' => Scratch::file('errors.log')];
$host = new ThreadHost($quiet);
$try = fn() => $host->thread()->run(<<<'PHP'
    try {
        say(new_lock()->synchronized('a', fn() => 'locked'));
    } catch (ValueError $error) {
        say($error->getMessage());
    }
    PHP)->read();

same('locked', $try());
foreach (['slock.timeuot' => '1', 'slock.timeout' => 'soon'] as $name => $value) {
    $host->reload([$name => $value, ...$quiet]);
    contains($name, $try());
    $host->reload($quiet);
    same('locked', $try());
}
$host->shutDown();
done();
--EXPECT--
ok
