--TEST--
The demo oversells without the lock, and sells exactly the stock with it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pdo_sqlite');
--FILE--
<?php

require __DIR__ . '/../../examples/demo.php';
--EXPECTF--
8 workers sell a stock of 100 in SQLite: %s

Without a lock:     sold %d, oversold %r[1-9]\d*%r
With transaction(): sold 100, oversold 0
