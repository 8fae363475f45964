--TEST--
A port that doesn't speak MySQL's protocol gives a BackendException
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $listener = stream_socket_server('tcp://127.0.0.1:0');
    say(stream_socket_get_name($listener, false));
    while (($greeting = hear()) !== null) {
        $client = stream_socket_accept($listener);
        fwrite($client, hex2bin($greeting));
        $greeting === '' && fclose($client);
    }
    PHP;
$server = new Child($code);
$lock = new SLock("mysql://app@{$server->read()}?timeout=0.3");
foreach (['', "SSH-2.0-OpenSSH\r\n", "\0\0\0\0", "\1\0\0\0\x0a", "\1\0\0\0\xff", "\x09\0\0\0\x0a5.7"] as $greeting) {
    $server->send(bin2hex($greeting));
    throws(BackendException::class, fn() => $lock->tryLock('a'), "can't answer");
}
done();
--EXPECT--
ok
