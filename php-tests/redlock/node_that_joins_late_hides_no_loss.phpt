--TEST--
A hold that lost its bare majority is reported lost, even if it spread to another node before its holder heard of that
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

[$first, $second, $late] = (new RedLock(3))->nodes;
$proxy = new Proxy($first);
Backend::choose('redlock', implode(' ', dsns([$proxy, $second, $late], 'timeout=20')));
$lock = new_lock(ttl: 120);
works($lock);
$late->command('SET', key_of('a'), 'slock1:' . str_repeat('a', 48) . ' 0 1 1 host  ');
$lock->lock('a');

// With these two nodes free, someone else could take the lock and release it.
$proxy->cut();
erase($first, 'a');
// A node grants nothing for half a second after it forgets.
usleep(500_000);
$late->command('DEL', key_of('a'));
until('the hold spreads', static fn(): bool => value_of($late, 'a') === value_of($second, 'a'));

$proxy->mend();

until('the holder is told', static fn(): bool => !$lock->holds('a'));
throws(\SLock\LostException::class, static fn(): bool => $lock->release('a'));
done();
--EXPECT--
ok
