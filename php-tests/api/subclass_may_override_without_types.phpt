--TEST--
A subclass with untyped overrides loads, and reaches the parent's constructor and destructor
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

final class Counting extends SLock
{
    public static $calls = [];
    public $label = 'own property';

    public function __construct()
    {
        parent::__construct(prefix: Backend::prefix());
    }

    public function __destruct()
    {
        parent::__destruct();
        self::$calls[] = Peer::canTake('b') ? 'freed' : 'still held';
    }

    #[\ReturnTypeWillChange]
    public function lock($mutex, $timeout = null)
    {
        self::$calls[] = "lock {$mutex}";

        return parent::lock($mutex, $timeout);
    }

    #[\ReturnTypeWillChange]
    public function release($mutex)
    {
        self::$calls[] = "release {$mutex}";

        return parent::release($mutex);
    }

    #[\ReturnTypeWillChange]
    public function clean()
    {
        self::$calls[] = 'clean';
        parent::clean();
    }
}

$lock = new Counting();
same([Counting::class, 'own property'], [$lock::class, $lock->label]);
$lock->lock('a');
held('a');
same(true, $lock->release('a'));
$lock->clean();
$lock->lock('b');
unset($lock);
same(['lock a', 'release a', 'clean', 'lock b'], array_slice(Counting::$calls, 0, 4));
same('freed', end(Counting::$calls));

$bare = new Child('class Old extends slock { function release($mutex) { return parent::release($mutex); } } $old = new Old(); say($old->lock("loaded"));');
contains("loaded\n", $bare->finish());
done();
--EXPECT--
ok
