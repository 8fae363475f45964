--TEST--
A subclass that calls neither parent method locks with the defaults and still releases
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

ini_set('slock.prefix', Backend::prefix());
$lock = new class extends SLock {
    public function __construct() {}

    public function __destruct() {}
};
$lock->lock('a');
held('a');
unset($lock);
free('a');

$raw = (new \ReflectionClass(SLock::class))->newInstanceWithoutConstructor();
same(false, $raw->release('a'));
same(true, $raw->tryLock('a'));
done();
--EXPECT--
ok
