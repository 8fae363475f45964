--TEST--
Version 0.3.0 and this one exclude each other, and pass detached holds both ways, though keys are evicted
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

$redis = new RedisServer(['maxmemory 100mb', 'maxmemory-policy volatile-lru']);
Backend::choose('redis', $redis->dsn(grace: null));
versions_cooperate($redis, static function (string $name) use ($redis): void {
    $redis->command('CONFIG', 'SET', 'maxmemory', 1);
    until('the key is evicted', static fn(): bool => copies([$redis], $name) === 0);
    $redis->command('CONFIG', 'SET', 'maxmemory', '100mb');
});
done();
--EXPECT--
ok
