--TEST--
Behind Envoy every call works, and holders outlast a shard that forgets though INFO is another's
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/stand_ins.php';

works_on(EnvoyDialect::class);
done();
--EXPECT--
ok
