--TEST--
An FPM worker connects when it first locks, and keeps that connection
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$server = new MariaDb();
Backend::choose('mysql', $server->dsn());
$fpm = new Fpm(workers: 1);
$connections = fn() => $server->query("SELECT ID FROM information_schema.PROCESSLIST WHERE USER = 'slock'");
same('', $fpm->run('new_lock();')->finish());
same('', $connections());
$lockOnce = fn() => same("a\n", $fpm->run('say(briefly(new_lock())->lock("a"));')->finish());
$lockOnce();
$first = $connections();
check(ctype_digit($first), "{$first} is one connection");
array_map($lockOnce, range(1, 5));
same($first, $connections());
done();
--EXPECT--
ok
