--TEST--
A destructor sends its release without waiting, and a loss is logged later
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn() . '?timeout=20');
$later = new_lock();
foreach (['freed', 'lost'] as $name) {
    $lock = new_lock();
    $lock->lock($name);
    $server->freeze();
    $log = error_log_of(function () use (&$lock, $name, $server, $later) {
        takes(0, 0.5, function () use (&$lock) {
            $lock = null;
        });
        $name === 'lost' ? $server->restart() : $server->thaw();
        same(true, $later->tryLock($name));
        $later->release($name);
    });
    $name === 'lost' ? contains('"lost"', $log) : same('', $log);
}
done();
--EXPECT--
ok
