--TEST--
The log goes to stderr or stdout under each usual name, in whole lines that a pipe can take
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = 'ini_set("open_basedir", "/nowhere"); ini_set("slock.log", $argv[1]); $lock = new SLock(); $lock->lock($argv[2]);';
$logged = function (string $destination, string $name, string $redirect) use ($code): array {
    $child = new Child($code, [$destination, $name], ['slock.log_level' => 'debug'], ['sh', '-c', "exec \"\$@\" {$redirect}", 'sh']);
    $line = $child->read();
    $child->finish();
    between(1, 4095, strlen($line), 'length');

    return json_decode($line, true, flags: JSON_THROW_ON_ERROR);
};
foreach (['php://stderr', '/dev/stderr', 'STDERR', '/proc/self/fd/2'] as $destination) {
    same('a', $logged($destination, 'a', '>/dev/null')['mutex'], $destination);
}
foreach (['php://stdout', '/dev/stdout'] as $destination) {
    same('a', $logged($destination, 'a', '2>/dev/null')['mutex'], $destination);
}
$event = $logged('php://stderr', 'éé' . str_repeat("\x01", 1000), '');
same([true, 'éé'], [$event['truncated'], substr($event['mutex'], 0, 4)]);
done();
--EXPECT--
ok
