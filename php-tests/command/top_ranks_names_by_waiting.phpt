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

// While top is stopped between two frames, a known amount of work is done.
[$lock, $waiters] = [new \SLock(), [new Peer(['prefix' => 'sl:']), new Peer(['prefix' => 'sl:'])]];
$started = now();
$top = slock('top', '--json', '--count=1000', '--interval=0.2');
$top->read();
$top->freeze();
$stopped = now();
$lock->lockAll(['cold', 'hot:0', 'hot:1']);
foreach ($waiters as $number => $waiter) {
    $waiter->begin('synchronized', "hot:{$number}", 'time', PATIENCE);
    await_waiter("hot:{$number}");
}
usleep(500_000);
$lock->clean();
array_map(fn(Peer $waiter) => $waiter->result(), $waiters);
$shortest = now() - $stopped;
$top->thaw();
do {
    $names = json_decode($top->read(), true)['names'];
} while ($names === []);
$longest = now() - $started;
$top->stop();
[$hot, $cold] = $names;
$waited = \SLock::stats()['shm']['hot:*']['wait']['sum'];
same(['hot:*', 'cold', 0], [$hot['name'], $cold['name'], $cold['waiting']]);
between($waited / $longest, $waited / $shortest, $hot['waiting'], 'mean number of waiters');
between(4 / $longest, 4 / $shortest, $hot['acquiredPerSecond'], 'rate');
same(2, substr_count(ends_with(0, slock('top', '--json', '--count=2', '--interval=0.05')), "\n"));

$work = '$lock = new SLock(); say("ready"); while (true) { $lock->synchronized($argv[1], fn() => usleep((int) $argv[2])); }';
foreach ([['cold', 500], ['hot:1', 5000], ['hot:1', 5000], ['hot:1', 5000]] as $arguments) {
    (new Child($work, $arguments))->expect('ready');
}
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
