--TEST--
The cycle collector ends a hold only after the destructor of the object's owner
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

// The collector's order follows which object lost a reference first.
foreach (['$lock, $owner', '$owner, $lock'] as $order) {
    $child = new Child(<<<'PHP'
        class Owner { public $cycle, $lock; function __destruct() { say('destructor'); hear(); } }
        $lock = new SLock(SLock\Testing\Backend::dsn(), prefix: SLock\Testing\Backend::prefix());
        $lock->lock('a');
        $owner = new Owner();
        $owner->lock = $lock;
        $owner->cycle = $owner;
        gc_collect_cycles();
        PHP . "unset({$order}); gc_collect_cycles(); say('collected'); hear();");
    $child->expect('destructor');
    held('a');
    $child->send();
    $child->expect('collected');
    freed('a');
    same('', $child->finish());
}
done();
--EXPECT--
ok
