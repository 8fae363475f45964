--TEST--
A port that doesn't speak PostgreSQL's protocol, or a server that is too old, gives a BackendException
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$server = new Child(<<<'PHP'
    $listener = stream_socket_server('tcp://127.0.0.1:0');
    say(stream_socket_get_name($listener, false));
    while (($answer = hear()) !== null) {
        $client = stream_socket_accept($listener);
        fread($client, 1000);
        fwrite($client, hex2bin($answer));
        $answer === '' && fclose($client);
    }
    PHP);
$dsn = "postgresql://app:secret@{$server->read()}/app";
$message = fn(string $tag, string $body) => $tag . pack('N', 4 + strlen($body)) . $body;
$refuses = function (string $options, string $answer, string $cause) use ($server, $dsn) {
    $server->send(bin2hex($answer));
    throws(BackendException::class, fn() => briefly(new SLock("{$dsn}?{$options}"))->tryLock('a'), $cause);
};
$refuses('timeout=5', "HTTP/1.1 400 Bad Request\r\n", "not in PostgreSQL's protocol");
foreach (["-ERR unknown command\r\n", "R\0\0\0\0", "R\xff\xff\xff\xff", $message('R', ''), $message('V', ''), $message('E', 'M')] as $answer) {
    $refuses('timeout=5&sslmode=disable', $answer, "not in PostgreSQL's protocol");
}
$refuses('timeout=5&sslmode=disable', '', 'closed the connection');
$refuses('timeout=5&sslmode=disable', $message('R', pack('N', 7)), 'scram-sha-256');
$welcome = $message('R', pack('N', 0)) . $message('S', "server_version\x0013.20\0") . $message('Z', 'I');
$refuses('timeout=5&sslmode=disable', $welcome, 'Use PostgreSQL 14 or later');
foreach (['CockroachDB' => "crdb_version\0CockroachDB CCL v24.1.0\0", 'YugabyteDB' => "server_version\x0015.2-YB-2.25.0.0-b0\0"] as $product => $status) {
    $refuses('timeout=5&sslmode=disable', $message('R', pack('N', 0)) . $message('S', $status), "it is {$product}");
}
done();
--EXPECT--
ok
