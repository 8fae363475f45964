--TEST--
slock top puts the name with the most waiting first, and on a terminal draws bars until q
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessProgram('tmux');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

$work = '$lock = new SLock(); say("ready"); while (true) { $lock->synchronized($argv[1], fn() => usleep((int) $argv[2])); }';
foreach ([['cold', 500], ['hot:1', 5000], ['hot:1', 5000], ['hot:1', 5000]] as $arguments) {
    (new Child($work, $arguments))->expect('ready');
}

$frames = explode("\n", trim(ends_with(0, slock('top', '--json', '--count=2', '--interval=0.5'))));
same(2, count($frames));
[$hot, $cold] = json_decode($frames[1], true)['names'];
same(['hot:*', 'cold', 0], [$hot['name'], $cold['name'], $cold['waiting']]);
between(1.0, 3.0, $hot['waiting'], 'mean number of waiters');
between(10, 220, $hot['acquiredPerSecond'], 'rate');
lacks("\e", ends_with(0, slock('top', '--interval=0.1')));

$tmux = ['tmux', '-u', '-f', '/dev/null', '-S', Scratch::dir() . '/socket'];
$session = 'before=$(stty -g); "$@"; echo "status $?"; [ "$before" = "$(stty -g)" ] && echo restored; read -r _';
$server = new Process([...$tmux, '-D']);
until('tmux listens', fn() => file_exists($tmux[5]));
Process::run([...$tmux, 'new-session', '-d', '-x', '80', '-y', '24', 'sh', '-c', $session, 'sh', ...slock_command('top')]);
$screen = fn() => Process::run([...$tmux, 'capture-pane', '-p']);
until('the bar is drawn', fn() => preg_match('/^hot:\* +shm .* █{5}.*\ncold .*\n\nHELD NOW/mu', $screen()) === 1);
Process::run([...$tmux, 'send-keys', 'q']);
until('the terminal is as it was', fn() => trim($screen()) === "status 0\nrestored");
$server->stop();
done();
--EXPECT--
ok
