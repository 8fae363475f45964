--TEST--
Connecting, locking and releasing let other fibers run, and share round trips
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
$listener = stream_socket_server('tcp://127.0.0.1:0');
$lock = new SLock(str_replace("127.0.0.1:{$server->port}", stream_socket_get_name($listener, false), $server->dsn()) . '?timeout=5', sleep: Loop::sleep(...));
[$left, $messages] = [100, 0];
$worker = function (int $number) use ($lock, &$left) {
    return function () use ($lock, &$left, $number) {
        same(true, $lock->release($lock->lock("name{$number}")));
        $left--;
    };
};
// The loop itself carries the bytes to the server and back, so a step that blocked it would never be answered.
$relay = function () use ($listener, $server, &$left, &$messages) {
    [$streams, $others] = [[$listener], []];
    while ($left > 0) {
        [$ready, $none] = [$streams, null];
        stream_select($ready, $none, $none, 0);
        foreach ($ready as $stream) {
            if ($stream === $listener) {
                array_push($streams, $client = stream_socket_accept($listener), $session = connect($server->port));
                $others += [(int) $client => $session, (int) $session => $client];
            } else {
                fwrite($others[(int) $stream], stream_socket_recvfrom($stream, 1 << 16));
                $messages++;
            }
        }
        Loop::sleep(0.002);
    }
};
same('', error_log_of(fn() => Loop::run($relay, ...array_map($worker, range(1, 100)))));
between(4, 66, $messages, 'requests and replies for 200 calls');
done();
--EXPECT--
ok
