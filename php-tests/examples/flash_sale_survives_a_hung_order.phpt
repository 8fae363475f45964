--TEST--
A hung order slows other pages unless maxWaiters is set, and writes late unless onLost stops it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessProgram('mariadbd');
Skip::unlessExtension('pdo_mysql');
--FILE--
<?php

require __DIR__ . '/../../examples/flash-sale/stall.php';
--EXPECTF--
On 6 FPM workers, one order hangs in a call to another service. 5 more arrive, and then a visitor to the home page.

Limits: none
  The home page:    Welcome, after %r[2-9]%r.%d s
  The other orders: 5 timed out
  The hung order:   sold
  The books:        1 sold, 1 deducted

Limits: maxHold alone
  The home page:    Welcome, after %r[1-9]%r.%d s
  The other orders: 5 sold
  The hung order:   sold, then lost the lock
  The books:        6 sold, 1 deducted

Limits: maxHold, maxWaiters and onLost
  The home page:    Welcome, after 0.%d s
  The other orders: 2 sold, 3 turned away
  The hung order:   lost the lock
  The books:        2 sold, 2 deducted
