--TEST--
Long, case-differing and SQL-like names are distinct locks of at most 64 characters
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb([...MariaDb::isMySql() ? [] : ['--plugin-load-add=metadata_lock_info'], '--sql-mode=NO_BACKSLASH_ESCAPES,ANSI_QUOTES']);
$names = ['job', 'JOB', 'Job', 'job ', str_repeat('x', 65), str_repeat('x', 4096), "', 0); DROP DATABASE slock; -- ", "\\'", '?', "\xbf'"];
$lock = new SLock($server->dsn());
$lock->lockAll($names, 0);
$query = MariaDb::isMySql()
    ? "SELECT COUNT(DISTINCT LOWER(OBJECT_NAME)), MAX(LENGTH(OBJECT_NAME)) <= 64 FROM performance_schema.metadata_locks WHERE OBJECT_TYPE = 'USER LEVEL LOCK'"
    : "SELECT COUNT(DISTINCT LOWER(TABLE_SCHEMA)), MAX(LENGTH(TABLE_SCHEMA)) <= 64 FROM information_schema.METADATA_LOCK_INFO WHERE LOCK_TYPE = 'User lock'";
// The session has two more locks, by which SLock knows it.
same((count($names) + 2) . "\t1", $server->query($query));
same('slock', $server->query("SHOW DATABASES LIKE 'slock'"));
done();
--EXPECT--
ok
