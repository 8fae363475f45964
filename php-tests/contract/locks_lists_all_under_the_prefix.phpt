--TEST--
locks() lists, by name, what is held under the prefix and nothing else
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::needs('leases');
$base = Backend::prefix();
$lock = new_lock(prefix: "{$base}[a]*:");
same([], $lock->locks());
$peer = new Peer(['prefix' => "{$base}[a]*:"]);
$outside = new_lock();
$outside->lockAll(['a:1', 'ab:1', '[a]']);
$long = str_repeat('x', 4096);
$peer->lockAll(['b', "\xff\0", '{c}', $long]);
$peer->fence('b');
$lock->lock(12);
$lock->lock('detached');
$lock->detach('detached', 30);

$locks = $lock->locks();
same(['12', 'b', 'detached', $long, '{c}', "\xff\0"], array_column($locks, 'mutex'));
same([getmypid(), $peer->pid], [$locks[0]['holders'][0]['pid'], $locks[1]['holders'][0]['pid']]);
between(15, 30, $locks[2]['holders'][0]['remaining']);
$peer->clean();
same(['12', 'detached'], array_column($lock->locks(), 'mutex'));
done();
--EXPECT--
ok
