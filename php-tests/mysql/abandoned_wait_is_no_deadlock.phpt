--TEST--
A wait that its process has given up, but that is still in the server's queue, makes no deadlock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
Skip::unlessExtension('pcntl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
$lock = new_lock();
$lock->lock('kept');
$child = new Child(<<<'PHP'
    pcntl_async_signals(true);
    pcntl_signal(SIGUSR1, fn() => throw new LogicException());
    while (hear() !== null) {
        $lock = new_lock();
        try {
            say($lock->lock('a'));
            $lock->lock('kept', INF);
        } catch (LogicException $thrown) {
            unset($lock, $thrown);
            say('gave up');
        }
    }
    PHP);
foreach (range(1, 5) as $round) {
    $child->send();
    $child->expect('a');
    until('it waits', fn() => $server->query("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'") === '1');
    $child->signal(SIGUSR1);
    $child->expect('gave up');
    same(true, $lock->release($lock->lock('a')), "round {$round}");
}
done();
--EXPECT--
ok
