--TEST--
A card is charged once and the order shipped once, at whichever step the worker is killed or stopped
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pdo_sqlite');
--FILE--
<?php

require __DIR__ . '/../../examples/payment/run.php';
--EXPECT--
A worker pays an order, and a second worker retries.

The first is                             charges shipments
killed after it chose a key                    1         1
killed after it committed the key              1         1
killed after it sent the request               1         1
killed after it got the answer                 1         1
killed after it wrote the charge               1         1
killed after it committed the charge           1         1
stopped after it chose a key                   1         1
stopped after it committed the key             1         1
stopped after it sent the request              1         1
stopped after it got the answer                1         1
stopped after it wrote the charge              1         1
stopped after it committed the charge          1         1
