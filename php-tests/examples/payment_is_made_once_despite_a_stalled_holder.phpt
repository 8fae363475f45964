--TEST--
A payment is made once, and the fence refuses a stalled holder's late write
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd', 'redis-server');
Skip::unlessExtension('pdo_mysql');
--FILE--
<?php

require __DIR__ . '/../../examples/payment/run.php';
--EXPECTF--
Eight processes pay order 1 at once.
  7: already paid
  1: found it unpaid, charged
  Charges: 1

A stalls beyond its lease while it pays order 2.
  A: found it unpaid
  B: found it unpaid, charged
  A: the database refused its write, was told that it had lost the lock
  Charges: 1
