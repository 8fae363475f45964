--TEST--
A server that refuses client_connection_check_interval, as on Windows, still locks
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
$proxy = new SqlProxy($server);
// A value out of range gets the error code that Windows gives for any value but 0.
$proxy->rewrite('/client_connection_check_interval = \K[1-9]\d*/', '-1');
Backend::choose('postgresql', $proxy->dsn());
$lock = new_lock();
foreach (range(1, 2) as $round) {
    $lock->lock('a');
    held('a');
    same(true, $lock->release('a'));
    free('a');
}
contains('outside the valid range for parameter "client_connection_check_interval"', $server->log());
done();
--EXPECT--
ok
