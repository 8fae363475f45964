--TEST--
The flash sale oversells with no lock, and keeps right books under each guard
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessProgram('mariadbd');
Skip::unlessExtension('pdo_mysql');
--FILE--
<?php

require __DIR__ . '/../../examples/flash-sale/run.php';
--EXPECTF--
1000 orders for 32 products of 40 units each, on 16 FPM workers.

Guard %s
no lock %w%d %w%f %w%d %w%r[1-9]\d*%r  wrong
SLock transaction %w%d %w%f %w%r[1-9]\d\d%r %w0  right
SLock per product %w%d %w%f %w%r[1-9]\d\d%r %w0  right
SLock in 16 stripes %w%d %w%f %w%r[1-9]\d\d%r %w0  right
SELECT FOR UPDATE %w%d %w%f %w%r[1-9]\d\d%r %w0  right
optimistic UPDATE %w%d %w%f %w%r[1-9]\d\d%r %w0  right
