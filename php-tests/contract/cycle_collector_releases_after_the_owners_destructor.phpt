--TEST--
The cycle collector ends a hold only after the destructor of the object's owner
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

final class Owner
{
    public ?self $cycle = null;

    public function __construct(
        public \SLock $lock,
    ) {}

    public function __destruct()
    {
        say(Peer::canTake('a') ? 'free' : 'held');
    }
}

$lock = new_lock();
$lock->lock('a');
$owner = new Owner($lock);
$owner->cycle = $owner;
$alias = $lock;
unset($alias, $lock, $owner);
ob_start();
gc_collect_cycles();
same("held\n", ob_get_clean());
freed('a');
done();
--EXPECT--
ok
