--TEST--
On Redis Enterprise, where only scripts must keep to a slot, every call works and holders outlast a shard that forgets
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

works_on(EnterpriseDialect::class);
done();
--EXPECT--
ok
