--TEST--
On Kvrocks, whose messages are plain arrays, every call works and holders outlast its forgetting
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

works_on(KvrocksDialect::class);
done();
--EXPECT--
ok
