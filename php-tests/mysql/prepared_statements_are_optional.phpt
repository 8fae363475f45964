--TEST--
A connection that locks often prepares its statements, and does without where the server refuses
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
Backend::choose('mysql', $server->dsn());
foreach ([0 => '0', 100 => '2'] as $allowed => $prepared) {
    $server->query("SET GLOBAL max_prepared_stmt_count = {$allowed}");
    $peer = new Peer();
    foreach (range(1, 40) as $round) {
        $name = str_repeat('n', $round);
        same(true, $peer->tryLock($name));
        $round > 38 && held($name);
        same(true, $peer->release($name));
    }
    $lock = new_lock();
    $lock->lock('busy');
    same(false, $peer->tryLock('busy'));
    $lock->release('busy');
    same("Prepared_stmt_count\t{$prepared}", $server->query("SHOW GLOBAL STATUS LIKE 'Prepared_stmt_count'"));
}
done();
--EXPECT--
ok
