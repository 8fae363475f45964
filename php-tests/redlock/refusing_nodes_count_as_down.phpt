--TEST--
Two nodes that refuse are outvoted; three are an error that names them and no password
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
$lock = new_lock();
works($lock);
$wrong = static fn(int $count): \SLock => new_lock(dsn: array_replace(dsns($nodes), dsns(array_slice($nodes, 0, $count), '?user=app&password=hunter2')));
works($wrong(2));
lacks('hunter2', refused($wrong(3), $nodes[0]->address(), 'password')->getMessage());
done();
--EXPECT--
ok
