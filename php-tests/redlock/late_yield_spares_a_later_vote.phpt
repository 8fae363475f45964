--TEST--
A vote given back in an early round, and delivered late, does not undo the round that won
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$nodes = (new RedLock(3))->nodes;
$proxy = new Proxy($nodes[2]);
Backend::choose('redlock', implode(' ', dsns($nodes)));
$lock = new_lock(dsn: dsns([$nodes[0], $nodes[1], $proxy], '?timeout=0.2'), ttl: 600);
works($lock);
$proxy->inflict(Mishap::Withhold, '/\r\n-qybp(e\d+)?\r\n/');
// The first round gets only the third node; a later one wins with the first and third.
$nodes[1]->command('SET', key_of('a'), 'theirs');
$nodes[0]->command('SET', key_of('a'), 'theirs', 'PX', 600);
$lock->lock('a');
same(1, $proxy->mend());
$nodes[1]->command('DEL', key_of('a'));
throughout(0.6, static fn() => held('a'));
same(true, $lock->release('a'));
done();
--EXPECT--
ok
