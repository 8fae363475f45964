--TEST--
A master that Sentinel or a cluster names by IP address may have a certificate for the host in the DSN, and no other
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$root = new Certificates(Certificates::AUTHORITY, 'root', false);
$tls = new Certificates(['subjectAltName=DNS:localhost'], issuer: $root);
$other = new Certificates(['subjectAltName=DNS:other.invalid'], issuer: $root);

$master = new RedisServer(tls: $tls);
$sentinel = new RedisServer(['tls-replication yes', "sentinel monitor main 127.0.0.1 {$master->tlsPort} 1"], tls: $tls);
$dsn = redis_dsn("rediss+sentinel://localhost:{$sentinel->tlsPort}/main?ca={$root->ca}");
works(new_lock(dsn: $dsn));
refused(new_lock(dsn: str_replace('localhost', '127.0.0.1', $dsn)), 'is for localhost, not for 127.0.0.1');
works(new_lock(dsn: redis_dsn("rediss:?host[127.0.0.1:{$sentinel->tlsPort}]&redis_sentinel=main&ssl[cafile]={$root->ca}&ssl[peer_name]=localhost")));
$master->command('CONFIG', 'SET', 'tls-cert-file', $other->cert, 'tls-key-file', $other->key);
refused(new_lock(dsn: "{$dsn}&timeout=5"), 'is for other.invalid', 'verify_peer_name=0');
works(new_lock(dsn: "{$dsn}&verify_peer_name=0"));

$node = new RedisServer(['cluster-enabled yes', 'tls-cluster yes', 'cluster-announce-ip 127.0.0.1', 'cluster-port ' . free_port()], tls: $tls);
$node->command('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
until('the cluster is up', static fn(): bool => str_contains((string) $node->command('CLUSTER', 'INFO'), 'cluster_state:ok'));
works(new_lock(dsn: redis_dsn("rediss+cluster://localhost:{$node->tlsPort}?ca={$root->ca}")));
refused(new_lock(dsn: "rediss+cluster://127.0.0.1:{$node->tlsPort}?ca={$root->ca}"), 'is for localhost');
done();
--EXPECT--
ok
