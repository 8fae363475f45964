--TEST--
Clients that each reach different nodes first all get their turns, one at a time
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = (new RedLock())->nodes;
$near = dsns($nodes);
$far = dsns(array_map(static fn(RedisServer $node): Proxy => new Proxy($node, delay: 0.005), $nodes));
$counter = Scratch::file('counter', '0');
$code = <<<'PHP'
    $lock = new_lock(dsn: explode(' ', $argv[2]), timeout: 10);
    say('ready');
    hear();
    for ($round = 0; $round < 15; $round++) {
        $lock->synchronized('a', function () use ($argv) {
            $count = (int) file_get_contents($argv[1]);
            usleep(1000);
            file_put_contents($argv[1], $count + 1);
        });
    }
    PHP;
$clients = [];
foreach ([[0, 1], [2, 3], [4], [1, 2], [3, 4], [0]] as $own) {
    $clients[] = new Child($code, [$counter, implode(' ', array_replace($far, array_intersect_key($near, array_flip($own))))]);
}
array_map(static fn(Child $client) => $client->expect('ready'), $clients);
array_map(static fn(Child $client) => $client->send(), $clients);
same(array_fill(0, 6, ''), takes(0, 15, static fn(): array => array_map(static fn(Child $client): string => $client->finish(), $clients)));
same('90', file_get_contents($counter));
done();
--EXPECT--
ok
