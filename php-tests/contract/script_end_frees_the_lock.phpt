--TEST--
However a CLI script ends, its locks are free at once
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

foreach (['', 'exit(1);', 'throw new Exception();', 'ini_set("memory_limit", "8M"); str_repeat("x", 1 << 30);'] as $ending) {
    $child = new Child('$lock = new_lock(ttl: 60); $lock->lock("a"); say("locked"); hear(); ' . $ending);
    $child->expect('locked');
    held('a');
    $child->finish();
    freed('a');
}
done();
--EXPECT--
ok
