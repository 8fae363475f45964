--TEST--
A prefix that php.ini's parser cuts, and a log that is switched on instead of named, are a ValueError
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = 'try { new SLock(); echo "made"; } catch (ValueError $error) { echo "refused: ", $error->getMessage(); }';
$run = static fn(string $line): string => (new Process(
    [Php::binary(), '-c', Scratch::file('php.ini', "{$line}\n"), '-d', 'extension=' . Php::library(), '-r', $code],
    ['PHP_INI_SCAN_DIR' => Scratch::dir()],
))->finish();

foreach (['app;1:', 'app=1:', 'a|b:'] as $prefix) {
    check(preg_match('/refused: .*slock.prefix.*double quotes/', $run("slock.prefix = {$prefix}")) === 1, "{$prefix} is refused");
}
foreach (['On', 'true', '"on"', '"off"', '0'] as $switch) {
    check(preg_match('/refused: .*slock.log must be the path/', $run("slock.log = {$switch}")) === 1, "{$switch} is refused");
}
foreach (['slock.prefix = "app;1:"', 'slock.prefix = app: ; a comment', 'slock.prefix =', 'slock.log = Off', 'slock.ttl = 1min'] as $line) {
    same('made', $run($line), $line);
}
done();
--EXPECT--
ok
