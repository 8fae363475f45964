--TEST--
With Swoole loaded, a time limit that strikes in release() frees the locks and leaves the worker usable
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessSwoole();
Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$fpm = new Fpm(1, ['extension' => env('SWOOLE_SO')]);
// Where the limit strikes is chance.
for ($round = 0; $round < 3; $round++) {
    $request = $fpm->run(<<<'PHP'
        $lock = new_lock();
        $lock->lock('kept');
        say(getmypid());
        set_time_limit(1);
        while (true) {
            $lock->release('a');
        }
        PHP);
    $worker = $request->read();
    contains('Maximum execution time', $request->finish());
    same("{$worker}\n", $fpm->run('say(new_lock()->synchronized("kept", getmypid(...), 0));')->finish());
}
done();
--EXPECT--
ok
