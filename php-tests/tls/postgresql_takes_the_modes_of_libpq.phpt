--TEST--
PostgreSQL's sslmode means what it means to libpq
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres', 'openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

// As in PostgreSQL's manual: version 1, a common name, and an intermediate authority.
$root = new Certificates(Certificates::AUTHORITY, 'root', false);
$tls = new Certificates([], '127.0.0.1', new Certificates(Certificates::AUTHORITY, 'middle', $root));
$client = new Certificates([], PostgreSql::USER, $root);
if (posix_geteuid() === 0) {
    chown($tls->key, 'nobody');
}
$settings = ['ssl' => 'on', 'ssl_cert_file' => $tls->cert, 'ssl_key_file' => $tls->key, 'ssl_ca_file' => $tls->ca];
$server = new PostgreSql($settings, ['hostssl postgres all 127.0.0.1/32 cert', 'hostssl all all 127.0.0.1/32 scram-sha-256']);
$dsn = $server->dsn();
$locks = static fn(string $dsn) => same(true, briefly(new \SLock($dsn))->tryLock('a'), $dsn);
$stranger = (new Certificates([], issuer: false))->ca;

foreach (['', 'sslmode=require', "sslrootcert={$tls->ca}", "sslmode=verify-full&sslrootcert={$tls->ca}"] as $options) {
    $locks("{$dsn}?{$options}");
}
refused(new \SLock("{$dsn}?sslmode=disable"), 'no encryption');
refused(new \SLock("{$dsn}?sslmode=verify-full"), "the system's authorities");
refused(new \SLock("{$dsn}?sslmode=require&channel_binding=require"), "the system's authorities");
refused(new \SLock("{$dsn}?sslmode=require&sslrootcert={$stranger}"), 'option ca');
$byOtherName = str_replace('127.0.0.1', 'localhost', $dsn) . "?sslrootcert={$tls->ca}";
refused(new \SLock($byOtherName), 'not for localhost', 'sslmode=verify-ca');
$locks("{$byOtherName}&sslmode=verify-ca");

// The system's authorities are read once in a process.
$child = new Process([...Php::command(), '-r', '$lock = new SLock($argv[1]); echo $lock->lock("a");', "{$dsn}?sslrootcert=system"], ['SSL_CERT_FILE' => $tls->ca]);
same('a', $child->finish());

$byCertificate = 'postgres://' . PostgreSql::USER . "@127.0.0.1:{$server->port}/postgres?sslrootcert={$tls->ca}";
refused(new \SLock($byCertificate), 'client certificate');
$locks("{$byCertificate}&sslcert={$client->cert}&sslkey={$client->key}");

$plain = new PostgreSql();
$locks("{$plain->dsn()}?sslmode=prefer");
refused(new \SLock("{$plain->dsn()}?sslmode=require"), 'offers no TLS');
done();
--EXPECT--
ok
