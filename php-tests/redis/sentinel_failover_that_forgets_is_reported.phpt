--TEST--
A holder whose lock the promoted replica lacks is told, and its fence is below the next
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$set = new RedisSentinel();
Backend::choose('sentinel', $set->dsn());
[$old, $new] = $set->nodes;
$lock = new_lock(ttl: 600);
$lock->lock('a');
$fence = $lock->fence('a');

// As if this replica had missed those writes.
$new->command('CONFIG', 'SET', 'replica-read-only', 'no');
$new->command('FLUSHALL');
$old->stop();
$next = new Peer();
same('a', $next->lock('a', 25));
check($next->fence('a') > $fence, 'the fence rose');
lost($lock, 'a');
same(true, $next->release('a'));
done();
--EXPECT--
ok
