--TEST--
An unknown slock.* setting in php.ini or -d is a ValueError that names it
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$code = 'try { new SLock(); echo "made"; } catch (ValueError $error) { echo "refused: ", $error->getMessage(); }';
$run = static fn(string ...$options): string => Process::run([Php::binary(), '-n', '-d', 'extension=' . Php::library(), ...$options, '-r', $code]);
foreach (['slock.dns', 'SLock.dsn', 'slock.DSN', 'slock.max_held'] as $name) {
    foreach ([['-d', "{$name}=hunter2"], ['-c', Scratch::file('php.ini', "{$name} = hunter2\n")]] as $options) {
        $output = $run(...$options);
        contains("refused: The setting {$name} in", $output);
        lacks('hunter2', $output);
    }
}
same('made', $run('-d', 'slock.timeout=1', '-d', 'slocket.dsn=x'));
done();
--EXPECT--
ok
