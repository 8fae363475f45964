--TEST--
phpinfo() on the web escapes the DSN
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$page = (new Fpm(ini: ['slock.dsn' => 'flock:///<i>locks']))->run('phpinfo(INFO_MODULES);')->finish();
contains('slock.dsn', $page);
lacks('<i>locks', $page);
done();
--EXPECT--
ok
