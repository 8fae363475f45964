--TEST--
Loaded by a pool's php_admin_value, the extension still frees locks after a fatal error
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$ini = Scratch::file('php.ini', preg_replace('/^.*slock.*$/m', '', file_get_contents(php_ini_loaded_file())));
$pool = ['php_admin_value[extension]' => Php::library()];
$fpm = new Fpm(workers: 1, pool: $pool, wrapper: ['sh', '-c', 'exec "$@" -c "$0"', $ini]);
$code = '$lock = new_lock(dsn: $_GET["dsn"]); say($lock->lock("a", 0)); str_repeat("x", 1 << 30);';
foreach (range(1, 2) as $round) {
    $request = $fpm->run('ini_set("slock.dsn", $_GET["dsn"]);' . $code, ['dsn' => ini_get('slock.dsn')]);
    same('a', $request->read(), "request {$round}");
    contains('Allowed memory size', $request->finish());
    until('it is free', fn() => Peer::canTake('a'));
}
done();
--EXPECT--
ok
