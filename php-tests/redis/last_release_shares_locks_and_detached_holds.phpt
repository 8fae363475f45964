--TEST--
Version 0.3.0 and this one exclude each other, and pass detached holds both ways
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unless(env('SLOCK_OLD_SO') !== null, 'needs a build of SLock 0.3.0; set SLOCK_OLD_SO');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/upgrade.php';

versions_cooperate(use_settled_redis());
done();
--EXPECT--
ok
