--TEST--
tryLock with backoff gives up on a kept lock, and gets a released one
--FILE--
<?php

require __DIR__ . '/../../examples/backoff/run.php';
--EXPECTF--
Three tries, while another process keeps the lock:
try 1: busy, pausing %d ms
try 2: busy, pausing %d ms
gave up

Up to twenty, and the holder leaves after the fourth:
try 1: busy, pausing %d ms
try 2: busy, pausing %d ms
try 3: busy, pausing %d ms
try 4: busy, pausing %a ms
got the lock
