--TEST--
SCRAM, MD5, a plain password, trust and a unix socket work, and a refusal names its mend but no password
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$methods = ['scram' => 'scram-sha-256', 'hashed' => 'md5', 'plain' => 'password', 'trusted' => 'trust'];
$access = array_map(fn($user) => "host all {$user} 127.0.0.1/32 {$methods[$user]}", array_keys($methods));
$server = new PostgreSql(access: [...$access, 'local all slock scram-sha-256']);
$password = 'sécret p@ss/word';
$at = "127.0.0.1:{$server->port}";
$try = fn(string $dsn) => briefly(new SLock($dsn))->tryLock(bin2hex(random_bytes(4)));
foreach ($methods as $user => $method) {
    $stored = $method === 'md5' ? 'md5' . md5($password . $user) : $password;
    $server->query("CREATE USER {$user} PASSWORD '{$stored}'");
    same(true, $try("postgresql://{$user}:" . rawurlencode($password) . "@{$at}/slock"), $user);
    if ($method !== 'trust') {
        $wrong = fn() => briefly(new SLock("postgresql://{$user}:hunter2@{$at}/slock"))->lock('a', 20);
        lacks('hunter2', takes(0, 10, fn() => throws(BackendException::class, $wrong, 'password authentication failed', "Check the DSN's"))->getMessage());
        throws(BackendException::class, fn() => $try("postgresql://{$user}@{$at}/slock"), 'asks for a password');
    }
}
same(true, $try("postgresql://trusted@{$at}/slock"));
same(true, $try('postgresql://slock:' . PostgreSql::PASSWORD . "@localhost:{$server->port}/slock?host={$server->dir}"));
throws(BackendException::class, fn() => $try($server->dsn()), 'no pg_hba.conf entry');
throws(BackendException::class, fn() => $try("postgresql://trusted@{$at}/missing"), '"missing" does not exist', 'database');
done();
--EXPECT--
ok
