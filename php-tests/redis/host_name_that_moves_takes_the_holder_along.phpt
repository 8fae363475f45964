--TEST--
A holder follows a host name to the new master, though the old one goes on as a master
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessNamespaces();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/moving_host.php';

follows_host_name(static fn() => null);
done();
--EXPECT--
ok
