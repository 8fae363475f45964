--TEST--
The cron job skips while an earlier run lives, and runs again after a crash
--FILE--
<?php

require __DIR__ . '/../../examples/cron/run.php';
--EXPECTF--
02:00 started
02:01 skipped: an earlier run is still going
      the first run is killed
02:02 started, finished
02:03 started, finished
