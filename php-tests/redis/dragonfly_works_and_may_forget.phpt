--TEST--
On Dragonfly, with Lua 5.4 and doubles, every call works and holders outlast its forgetting
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessExtension('pcntl');
Skip::unlessProgram('lua5.4');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/stand_ins.php';

works_on(DragonflyDialect::class);
done();
--EXPECT--
ok
