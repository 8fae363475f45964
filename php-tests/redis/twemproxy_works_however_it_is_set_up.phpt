--TEST--
Behind twemproxy, with one server or several, locks work and are where other libraries look for them
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'nutcracker');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$proxies = [
    new Twemproxy(1),
    new Twemproxy(2, ['hash_tag' => '"{}"', 'distribution' => 'modula', 'hash' => 'murmur'], 'secret'),
    new Twemproxy(4, ['server_connections' => 3, 'redis_db' => 2]),
];
foreach ($proxies as $at => $proxy) {
    Backend::choose('redis', $proxy->dsn(grace: 0.3));
    [$lock, $waiter, $other] = [new_lock(), new Peer(), new RedisClient($proxy->port)];
    if ($at === 1) {
        $other->command('AUTH', 'secret');
    }
    $names = ['a}b', 'b{', '{c}', 'd', str_repeat('e', 4096), ...array_map(static fn(int $number): string => 'f' . md5("{$number}"), range(1, 20))];
    foreach (array_slice($names, 0, 5) as $name) {
        works($lock, $name);
        hands_over($lock, $waiter, $name);
    }
    $lock->lockAll($names);
    sort($names);
    same($names, array_column($waiter->locks(), 'mutex'));
    foreach ($names as $name) {
        same(null, $other->command('SET', key_of($name), 'theirs', 'NX'), 'their SET NX');
    }
    $lock->clean();
    foreach ($names as $name) {
        same(['OK', false], [$other->command('SET', key_of($name), 'theirs', 'NX'), $lock->tryLock($name)], 'their lock, and ours');
    }
}
done();
--EXPECT--
ok
