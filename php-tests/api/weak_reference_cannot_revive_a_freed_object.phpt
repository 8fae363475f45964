--TEST--
A destructor that runs as an object drops its $sleep callback finds the weak reference empty
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

final class Sleeper
{
    public static ?bool $revived = null;

    public \WeakReference $owner;

    public function __invoke(): void {}

    public function __destruct()
    {
        self::$revived = $this->owner->get() !== null;
    }
}

$sleeper = new Sleeper();
$lock = new_lock(sleep: $sleeper);
$sleeper->owner = \WeakReference::create($lock);
unset($sleeper, $lock);
same(false, Sleeper::$revived);
done();
--EXPECT--
ok
