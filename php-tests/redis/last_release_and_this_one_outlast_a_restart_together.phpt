--TEST--
After a restart, neither 0.3.0 nor this version gets in beside a holder of the other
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

versions_outlast_a_restart(use_settled_redis());
done();
--EXPECT--
ok
