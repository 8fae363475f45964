--TEST--
A script whose first release gets no answer logs every hold, and frees them before it exits
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$redis = use_redis();
$proxy = new Proxy($redis);
foreach (['$lock->clean();', ''] as $ending) {
    $child = new Child('$lock = new_lock(dsn: $argv[1], ttl: 600); $lock->lockAll(["a", "b", "c"]); say("locked"); hear(); ' . $ending, [$proxy->dsn('timeout=0.2')]);
    $child->expect('locked');
    $proxy->inflict(Mishap::Withhold);
    same(3, substr_count($child->finish(), 'could not be released'), "log lines after {$ending}");
    free('a', 'b', 'c');
    same(1, $proxy->mend());
}
done();
--EXPECT--
ok
