--TEST--
A DSN that cannot be meant is a ValueError that names the fault and hides the password
--FILE--
<?php

namespace SLock\Testing;

use SLock;

require __DIR__ . '/../support/autoload.php';

$bad = [
    ['memcached', 'memcached://:hunter2@host.invalid'],
    ['colour', 'redis://:hunter2@host.invalid?colour=red'],
    ['colour', 'shm://?colour=red'],
    ['socket', 'redis://:hunter2@host.invalid?socket=/a'],
    ['timeout', 'mysql://user:hunter2@host.invalid?timeout=soon'],
    ['double quotes', 'redis://:hunter2@host.invalid?db'],
    ['db', 'redis://:hunter2@host.invalid/1?db=2'],
    ['timeout', 'redis://:hunter2@host.invalid?timeout=1&timeout=2'],
    ['password', 'redis://:hunter2@host.invalid?password=other'],
    ['user', 'mysql://ann:hunter2@host.invalid?user=bob'],
    ['%26', 'redis://host.invalid?password=a&hunter2'],
    ['', 'redis://:hunter2@host.invalid:99999'],
    ['', 'redis://:hunter2@host.invalid/first'],
    ['', 'redis://:hunter2/with-slash@host.invalid'],
    ['', 'redis+sentinel://:hunter2@host.invalid'],
    ['', 'user:hunter2@host.invalid'],
    ['', 'flock://'],
    ['', "shm:///a\0b"],
    ['', ''],
    ['', []],
    ['', ['redis://:hunter2@a.invalid', 'redis://:hunter2@b.invalid', 'REDIS://:hunter2@a.invalid:6379/']],
    ['', ['redis://:hunter2@a.invalid', 'redis://:hunter2@b.invalid', 'shm://']],
];
foreach ($bad as [$named, $dsn]) {
    lacks('hunter2', throws(\ValueError::class, fn() => new SLock($dsn), $named)->getMessage());
}
done();
--EXPECT--
ok
