--TEST--
An object in a cycle through its $sleep callback is collected, and its locks freed
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

final class Service
{
    public SLock $lock;

    public function __construct(bool $closure)
    {
        $this->lock = new_lock(sleep: $closure ? $this->pause(...) : [$this, 'pause']);
    }

    public function pause(): void {}
}

foreach ([true, false] as $closure) {
    $service = new Service($closure);
    $service->lock->lock('a');
    $alive = \WeakReference::create($service);
    gc_collect_cycles();
    held('a');
    unset($service);
    gc_collect_cycles();
    same(null, $alive->get());
    free('a');
}
done();
--EXPECT--
ok
