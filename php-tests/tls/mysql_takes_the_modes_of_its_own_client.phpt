--TEST--
MySQL's TLS is verified unless the DSN says otherwise, in the words of the mysql client
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd', 'openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$tls = new Certificates(['subjectAltName=IP:127.0.0.1'], 'db.invalid');
$server = new MariaDb(["--ssl-ca={$tls->ca}", "--ssl-cert={$tls->cert}", "--ssl-key={$tls->key}", '--require-secure-transport=ON']);
$dsn = $server->dsn();
$locks = static fn(string $options) => same(true, briefly(new \SLock("{$dsn}?{$options}"))->tryLock('a'), $options);
$stranger = (new Certificates([], issuer: false))->ca;

refused(new \SLock($dsn), 'sslmode=verify-full');
array_map($locks, ["ca={$tls->ca}", 'ssl-mode=REQUIRED', 'ssl-mode=PREFERRED', "ssl-mode=VERIFY_IDENTITY&ssl-ca={$tls->ca}"]);
$byOtherName = str_replace('127.0.0.1', 'localhost', $dsn) . "?ssl-ca={$tls->ca}";
refused(new \SLock($byOtherName), 'not for localhost');
same(true, briefly(new \SLock("{$byOtherName}&ssl-mode=VERIFY_CA"))->tryLock('a'));
refused(new \SLock("{$dsn}?ca={$tls->ca}&peer_name=other.invalid"), 'not for other.invalid', 'sslmode=verify-ca');
refused(new \SLock("{$dsn}?ssl-mode=VERIFY_CA&ssl-ca={$stranger}"), 'option ca', 'sslmode=require');
refused(new \SLock("{$dsn}?ssl=true"), "the system's authorities");

// The system's authorities are read once in a process.
$child = new Process([...Php::command(), '-r', '$lock = new SLock($argv[1]); echo $lock->lock("a");', "{$dsn}?ssl-mode=VERIFY_IDENTITY"], ['SSL_CERT_FILE' => $tls->ca]);
same('a', $child->finish());

$server->query("ALTER USER slock@'%' REQUIRE X509");
refused(new \SLock("{$dsn}?ca={$tls->ca}&timeout=5"), 'Access denied');
$locks("ssl_ca={$tls->ca}&ssl_cert={$tls->cert}&ssl_key={$tls->key}");
done();
--EXPECT--
ok
