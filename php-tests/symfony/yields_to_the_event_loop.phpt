--TEST--
Symfony: a blocking acquire lets the task that holds the lock run
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support.php';

on_back_ends(static function (): void {
    $code = 'require ' . var_export(__DIR__ . '/support.php', true) . ';' . <<<'PHP'
        $store = new SLock\Bridge\Symfony\SLockStore(SLock\Testing\Backend::dsn(), SLock\Testing\Backend::prefix(), sleep: $tasks->callback());
        $factory = new Symfony\Component\Lock\LockFactory($store);
        $turn = function () use ($factory, $tasks) {
            $lock = $factory->createLock('job');
            $lock->acquire(true);
            echo '(';
            $tasks->sleep(0.02);
            echo ')';
            $lock->release();
        };
        $tasks->run($turn, $turn, $turn);

        [$reader, $promoter] = [$factory->createLock('doc'), $factory->createLock('doc')];
        $reader->acquireRead() && $promoter->acquireRead();
        $tasks->run(
            fn() => print($promoter->acquire(true) ? 'promoted' : 'refused'),
            function () use ($reader, $tasks) {
                $tasks->sleep(0.1);
                echo 'read,';
                $reader->release();
            },
        );
        PHP;
    foreach (Tasks::children($code) as $scheduler => $child) {
        same('()()()read,promoted', $child->finish(), $scheduler);
    }
});
done();
--EXPECT--
ok
