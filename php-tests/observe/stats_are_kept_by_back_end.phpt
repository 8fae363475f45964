--TEST--
Every back end is counted under its own key
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$backends = ['flock', 'mysql', 'redis', 'redlock', 'shm'];
foreach ($backends as $index => $backend) {
    Backend::choose($backend, Backend::start($backend));
    $lock = new_lock();
    array_map(fn($id) => $lock->release($lock->lock("job:{$id}")), range(0, $index));
}
$acquired = array_map(fn($patterns) => $patterns['job:*']['acquired'], SLock::stats());
ksort($acquired);
same(array_combine($backends, range(1, 5)), $acquired);
done();
--EXPECT--
ok
