--TEST--
Each call that the back end fails is in the event log with its cause, and retries add only one line
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$deaf = [];
$refusingAddress = function () use (&$deaf) {
    $deaf[] = stream_socket_server('tcp://127.0.0.1:0', flags: STREAM_SERVER_BIND);

    return stream_socket_get_name(end($deaf), false);
};
$break = fn(string $dsn) => str_contains($dsn, ':///')
    ? strstr($dsn, '/', true) . '//' . Scratch::file('not-a-folder') . '/locks'
    : preg_replace_callback('/127\.0\.0\.1:\d+/', $refusingAddress, $dsn);
$dsn = Backend::dsn();
$lock = new_lock(dsn: is_array($dsn) ? array_map($break, $dsn) : $break($dsn));
$log = new EventLog();
touch(ini_get('slock.log'));
\SLock::trace('request-1');
$calls = [
    'try' => fn() => $lock->tryLock('try'),
    'wait' => fn() => $lock->lock('wait', 0.3),
    'all' => fn() => $lock->lockAll(['all', 'other'], 0),
    'inspect' => fn() => $lock->inspect('inspect'),
    ...(Backend::has('listing') ? ['' => $lock->locks(...)] : []),
    ...(Backend::has('leases') ? ['adopt' => fn() => $lock->adopt('adopt', 'token'), 'force' => fn() => $lock->forceRelease('force')] : []),
];
foreach ($calls as $name => $call) {
    $before = count($log->events());
    $thrown = throws(\SLock\BackendException::class, $call);
    $events = array_slice($log->events(), $before);
    between(1, $name === 'wait' ? 2 : 1, count($events), "lines for '{$name}'");
    $last = end($events);
    same(['backend_error', $name ?: null, 'request-1', $thrown->getMessage()], [$last['event'], $last['mutex'], $last['trace'], $last['error']]);
}
done();
--EXPECT--
ok
