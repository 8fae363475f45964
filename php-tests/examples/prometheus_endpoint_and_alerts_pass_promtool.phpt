--TEST--
The endpoint adds up CLI and FPM, and promtool accepts it and the alert rules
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

require __DIR__ . '/../../examples/prometheus/run.php';
--EXPECTF--
%s

%Aslock_acquired_total{backend="shm",name="order:*"} 3
%Aslock_timed_out_total{backend="shm",name="order:*"} 1
%A
promtool accepts the scrape.
promtool accepts the alert rules, and their tests pass.
slock_waiters is in the scrape.
slock_oldest_hold_seconds is in the scrape.
slock_backend_errors_total is in the scrape.
slock_failed_renewals_total is in the scrape.
slock_timed_out_total is in the scrape.
slock_queue_full_total is in the scrape.
slock_deadlocks_total is in the scrape.
slock_lost_total is in the scrape.
slock_recovered_total is in the scrape.
slock_wait_seconds_bucket is in the scrape.
