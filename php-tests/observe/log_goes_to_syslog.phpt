--TEST--
The log goes to the syslog socket, and a daemon that stops reading blocks no lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$dir = Scratch::dir();
$daemon = stream_socket_server("udg://{$dir}/socket", flags: STREAM_SERVER_BIND);
// The child gets a /dev of its own, whose log is this test's socket.
$script = 'cd "$0" && mkdir dev && mount --rbind /dev dev && mount -t tmpfs tmpfs /dev && ln -s "$0"/dev/* /dev && ln -sf "$0/socket" /dev/log && exec "$@"';
$child = new Child(<<<'PHP'
    $lock = new SLock('memory://');
    try {
        $lock->lock($lock->lock('twice'));
    } catch (SLock\DeadlockException) {
    }
    for ($round = 0; $round < 2000; $round++) {
        $lock->release($lock->lock('a'));
    }
    PHP, [], ['slock.log' => 'syslog', 'slock.log_level' => 'debug'], ['unshare', '--mount', '--propagation', 'private', 'sh', '-c', $script, $dir]);
same('', $child->finish());
foreach (['acquire' => 15, 'deadlock' => 12] as $event => $priority) {
    [$header, $json] = explode(' ', stream_socket_recvfrom($daemon, 8192), 2);
    same(["<{$priority}>slock[{$child->pid}]:", $event], [$header, json_decode($json, true)['event']]);
}
check(!file_exists("{$dir}/syslog"), 'no file is made');
done();
--EXPECT--
ok
