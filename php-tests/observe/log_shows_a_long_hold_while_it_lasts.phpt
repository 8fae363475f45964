--TEST--
A long hold is logged once while its holder hangs, and again at its release
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$log = new EventLog();
touch($log->path);
$holder = new Peer(ini: ['slock.log' => $log->path, 'slock.long_hold' => LEASE]);
$holder->trace('request-1');
$holder->lockAll(['brief', 'stuck']);
$holder->release('brief');
until('the hold is logged', fn() => $log->events() !== []);
[$event] = $log->events();
same(['still_held', 'stuck', $holder->pid, 'request-1'], [$event['event'], $event['mutex'], $event['pid'], $event['trace']]);
between(LEASE, 30, $event['held']);
usleep((int) (LEASE * 1e6));
$holder->release('stuck');
same(['still_held', 'long_hold'], array_column($log->events(), 'event'));
done();
--EXPECT--
ok
