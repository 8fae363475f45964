--TEST--
phpinfo() shows the version and every setting, and no password
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

$dsns = [
    'redis://user:hunter2@host.invalid',
    'mysql://user@host.invalid?password=hunter2',
    'redis+sentinel://host.invalid/main?sentinel_password=hunter2',
    'redis://:hunter2@host.invalid redis://:hunter2@b.invalid redis://c.invalid?password=hunter2',
];
foreach ($dsns as $dsn) {
    $info = Process::run([...Php::command(['slock.dsn' => $dsn]), '--ri', 'slock']);
    array_map(fn($part) => contains($part, $info), [phpversion('slock'), 'host.invalid', ...array_keys(ini_get_all('slock'))]);
    lacks('hunter2', $info);
}
done();
--EXPECT--
ok
