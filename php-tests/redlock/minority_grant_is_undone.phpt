--TEST--
A name held on three nodes is busy and the other two are undone; held on two, it can be taken
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = use_redlock();
$lock = new_lock(ttl: 600);
works($lock);
foreach ([0, 2, 4] as $index) {
    $nodes[$index]->command('SET', key_of('a'), 'theirs');
}
same(false, $lock->tryLock('a'));
until('the two grants are undone', static fn(): bool => copies($nodes, 'a') === 3, 2);

$nodes[2]->command('DEL', key_of('a'));
same([true, true], [$lock->tryLock('a'), $lock->release('a')]);
until('only their keys are left', static fn(): bool => copies($nodes, 'a') === 2, 2);
same(['theirs', 'theirs'], [value_of($nodes[0], 'a'), value_of($nodes[4], 'a')]);
done();
--EXPECT--
ok
