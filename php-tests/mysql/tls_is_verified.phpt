--TEST--
With ca, the connection uses TLS and trusts only that authority
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd', 'openssl');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$tls = new Certificates();
$server = new MariaDb(["--ssl-cert={$tls->cert}", "--ssl-key={$tls->key}"]);
$server->query("ALTER USER slock@'%' REQUIRE SSL");
same(true, briefly(new SLock("{$server->dsn()}?ca={$tls->ca}"))->tryLock('a'));
throws(BackendException::class, fn() => briefly(new SLock($server->dsn()))->tryLock('a'));
throws(BackendException::class, fn() => briefly(new SLock("{$server->dsn()}?ca=" . (new Certificates())->ca))->tryLock('a'));
done();
--EXPECT--
ok
