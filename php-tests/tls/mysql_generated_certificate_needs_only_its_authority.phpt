--TEST--
The certificate that MySQL generates has no host's name, and works with its ca.pem
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd', 'openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

// MySQL makes its own. MariaDB gets one with the same names.
$root = new Certificates(Certificates::AUTHORITY, 'MySQL_Server_8.4.0_Auto_Generated_CA_Certificate', false);
$like = new Certificates(['basicConstraints=critical,CA:FALSE'], 'MySQL_Server_8.4.0_Auto_Generated_Server_Certificate', $root);
$server = new MariaDb(['--require-secure-transport=ON', ...(MariaDb::isMySql() ? [] : ["--ssl-cert={$like->cert}", "--ssl-key={$like->key}"])]);
[$dsn, $ca] = [$server->dsn(), MariaDb::isMySql() ? "{$server->dir}/data/ca.pem" : $root->ca];

refused(new \SLock($dsn), 'option ca', 'sslmode=require');
refused(new \SLock("{$dsn}?ssl=true"), 'ca.pem of its data folder');
refused(new \SLock("{$dsn}?ca=" . (new Certificates())->ca), 'ca.pem of its data folder');
refused(new \SLock("{$dsn}?ssl-ca={$ca}&ssl-mode=VERIFY_IDENTITY"), 'Auto_Generated_Server_Certificate', 'sslmode=verify-ca');
foreach (["ca={$ca}", "ssl-ca={$ca}&ssl-mode=VERIFY_CA", 'ssl-mode=REQUIRED'] as $options) {
    same(true, briefly(new \SLock("{$dsn}?{$options}"))->tryLock('a'), $options);
}
done();
--EXPECT--
ok
