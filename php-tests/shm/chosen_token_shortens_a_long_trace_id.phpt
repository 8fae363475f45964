--TEST--
A hold that is detached under a chosen token shows the first 56 bytes of its trace id
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Backend::freshTable();
$lock = new \SLock();
\SLock::trace(str_repeat('t', 64));
$lock->lock('job');
$lock->detachAs('job', 'owner', 30);
same(str_repeat('t', 56), $lock->inspect('job')['holders'][0]['trace']);
same(true, $lock->releaseDetached('job', 'owner'));
done();
--EXPECT--
ok
