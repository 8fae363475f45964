--TEST--
Requests that all miss the cache run the query once under the lock, and each without it
--FILE--
<?php

require __DIR__ . '/../../examples/stampede/run.php';
--EXPECT--
8 requests at once     misses  queries  served
no lock                     8        8       8
SLock                       8        1       8
SLock, cache filled         0        0       8
