--TEST--
The alerts fire while a hung holder's waiters fill an FPM pool, and not afterwards
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessProgram('promtool');
--FILE--
<?php

require __DIR__ . '/../support/autoload.php';

SLock\Testing\Backend::freshTable();

require __DIR__ . '/../../examples/prometheus/stall.php';
--EXPECTF--
%s
slock_holders{backend="shm",name="order:*"} 1
slock_waiters{backend="shm",name="order:*"} 5
slock_oldest_hold_seconds{backend="shm",name="order:*"} %f
Alerts: SLockHolderStalls, SLockWaitersPileUp

The supplier has hung up.
slock_holders{backend="shm",name="order:*"} 0
slock_waiters{backend="shm",name="order:*"} 0
slock_oldest_hold_seconds{backend="shm",name="order:*"} 0
Alerts: none
