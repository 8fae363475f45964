--TEST--
Holds, detached holds, tokens and fences as version 0.1.0 stored them are respected and adopted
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
$lock = new \SLock($redis->dsn(), prefix: 'sl:');
$redis->command('SET', 'sl:held', 'slock1:' . str_repeat('a', 48) . ' 0 1798891735695 4711 web1 /srv/job.php ', 'PX', 60_000);
same([false, 4711], [$lock->tryLock('held'), $lock->inspect('held')['holders'][0]['pid']]);

$redis->command('SET', 'sl:w', 'slock1:8b8e832b5632185a1a8eff17679264911858359a98d3a120 - 1798891735695 -  /srv/job.php ', 'PX', 60_000);
$ahead = (time() + 3600) * 1_000_000;
$redis->command('SET', 'sl:w__slock__{OIJ@}f', $ahead, 'PX', 60_000);
same([false, true], [$lock->tryLock('w'), $lock->adopt('w', 'b6a0e8aec9082b9f0266489291c4181b000664151ee4f703')]);
same([1_798_891_735_676_675, true], [$lock->fence('w'), $lock->release('w')]);
// Checking the token's fence has drawn one.
same($ahead + 2, $lock->synchronized('w', static fn(): int => $lock->fence('w')), 'the next fence');

$redis->command('ZADD', 'sl:r', (time() + 60) * 1000, 'slock1:f430c809e045d70e33098963180bd64081184e82e80e6898 - 1798891735720 -  /srv/job.php ');
same([false, true], [$lock->tryLock('r'), $lock->adopt('r', '29c3b62d2c09d6a706262c8764a246bd0000000000000000')]);
same(['shared', true, null], [$lock->inspect('r')['mode'], $lock->release('r'), $lock->inspect('r')]);
done();
--EXPECT--
ok
