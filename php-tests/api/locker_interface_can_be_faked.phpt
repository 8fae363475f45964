--TEST--
SLock is an SLock\Locker, which a test's own class can implement
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

check(new \SLock() instanceof \SLock\Locker, 'SLock implements it');
$taking = ['lock', 'tryLock', 'lockAll', 'lockShared', 'tryLockShared', 'synchronized', 'release', 'clean'];
same([...$taking, 'holds', 'remaining', 'extend', 'fence', 'detach', 'adopt'], get_class_methods(\SLock\Locker::class));

$methods = '';
foreach ((new \ReflectionClass(\SLock\Locker::class))->getMethods() as $method) {
    $methods .= "public function {$method->name}(mixed ...\$arguments): never { throw new \\SLock\\TimeoutException(__FUNCTION__); }";
}
$fake = require Scratch::file('fake.php', "<?php return new class implements \\SLock\\Locker { {$methods} };");
throws(\SLock\TimeoutException::class, fn() => $fake->lock('job'), 'lock');
done();
--EXPECT--
ok
