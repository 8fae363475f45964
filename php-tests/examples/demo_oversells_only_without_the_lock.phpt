--TEST--
The demo oversells without the lock, and sells exactly the stock with it
--FILE--
<?php

require __DIR__ . '/../../examples/demo.php';
--EXPECTF--
8 workers sell a stock of 100: %s

Without a lock: sold %d, oversold %r[1-9]\d*%r
With SLock:     sold 100, oversold 0
