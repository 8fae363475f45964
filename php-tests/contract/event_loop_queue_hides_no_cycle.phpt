--TEST--
A task that holds a lock passes this process's queue, so that a cycle through it is found
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unless(Backend::has('cycles'), Backend::name() . ' does not promise to detect cycles');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = <<<'PHP'
    $lock = $tasks->lock(timeout: 20);
    hear();
    $tasks->run(
        function () use ($lock) {
            $lock->release($lock->lock('theirs'));
            say('served');
        },
        function () use ($lock) {
            say($lock->lock('ours'));
            hear();
            try {
                $lock->lock('theirs');
            } catch (SLock\DeadlockException $deadlock) {
                say(implode(' ', $deadlock->cycle));
            }
            $lock->clean();
        },
    );
    PHP;
$peer = new Peer();
foreach (Tasks::children($code) as $child) {
    $peer->lock('theirs');
    $child->send();
    $child->expect('ours');
    $peer->queue('lock', 'ours', 20);
    $child->send();
    $child->expect('theirs ours', 5.0);
    same('ours', $peer->result());
    $peer->clean();
    same("served\n", $child->finish());
}
done();
--EXPECT--
ok
