--TEST--
Behind twemproxy, a wrong password, a database and a random distribution are errors that say so
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$proxy = new Twemproxy(1, password: 'secret');
$address = "127.0.0.1:{$proxy->port}";
refused(new_lock(dsn: "redis://{$address}"), 'password');
refused(new_lock(dsn: "redis://:wrong@{$address}"), 'password');
refused(new_lock(dsn: "redis://:secret@{$address}/3"), 'twemproxy', 'database');
refused(new_lock(dsn: "redis://default:secret@{$address}"), 'twemproxy', 'user');
refused(new_lock(dsn: (new Twemproxy(2, ['distribution' => 'random']))->dsn()), 'distribution');
done();
--EXPECT--
ok
