--TEST--
A signal handler can release a lock while its session waits for another, or end that wait
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'pgbouncer');
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
foreach ([$server->dsn(), (new PgBouncer($server, 'transaction'))->dsn()] as $dsn) {
    Backend::choose('postgresql', $dsn);
    $lock = new_lock();
    $lock->lock('busy');
    $child = new Child(<<<'PHP'
        $lock = new_lock();
        $lock->lockAll(['released', 'kept']);
        pcntl_async_signals(true);
        pcntl_signal(SIGUSR1, fn() => say((int) $lock->release('released')));
        pcntl_signal(SIGUSR2, fn() => throw new LogicException('ended'));
        try {
            $lock->lock('busy', INF);
        } catch (LogicException $thrown) {
            say($thrown->getMessage());
        }
        hear();
        say((int) $lock->release('kept'));
        PHP);
    $server->awaitWaiters(1);
    $child->signal(SIGUSR1);
    $child->expect('1', 3);
    free('released');
    $server->awaitWaiters(1);
    $child->signal(SIGUSR2);
    $child->expect('ended');
    takes(0, 3, fn() => $server->awaitWaiters(0));
    $lock->release('busy');
    free('busy');
    held('kept');
    same("1\n", $child->finish());
}
done();
--EXPECT--
ok
