--TEST--
The gauges are right for a holder with other pids and another clock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessRoot();
Skip::unlessNamespaces();
Skip::unless(file_exists('/proc/self/ns/time'), 'needs time namespaces');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$contained = new Peer(wrapper: ['unshare', '--pid', '--time', '--monotonic=86400', '--fork', '--kill-child']);
$before = now();
$contained->lock('job:1');
usleep(100_000);
same([1, 0], Gauges::of('job:*'));
$age = Gauges::oldestHold('job:*');
between(0.08, now() - $before + 0.02, $age, 'age');
$contained->kill();
Gauges::await('job:*', 0, 0);
done();
--EXPECT--
ok
