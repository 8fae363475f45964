--TEST--
TLS works with a private authority and a client certificate
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessProgram('openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$tls = new Certificates();
$redis = new RedisServer(tls: $tls);
$dsn = redis_dsn("rediss://127.0.0.1:{$redis->tlsPort}?ca={$tls->ca}");
Backend::choose('redis', $dsn);
$lock = new_lock(ttl: 0.6);
hands_over($lock, new Peer());
$lock->lock('a');
throughout(0.8, static fn() => same(false, briefly(new_lock(dsn: $redis->dsn()))->tryLock('a')));
same(true, $lock->release('a'));

$redis->command('CONFIG', 'SET', 'tls-auth-clients', 'yes');
drop_clients($redis);
refused($lock, 'asks for a client certificate');
works(new_lock(dsn: "{$dsn}&cert={$tls->cert}&key={$tls->key}"));
$stranger = new Certificates([], 'stranger', false);
refused(new_lock(dsn: "{$dsn}&cert={$stranger->cert}&key={$stranger->key}"), 'refuses the client certificate');
refused(new_lock(dsn: "{$dsn}&cert={$tls->cert}&key={$stranger->key}"), 'is not the key of');

// One of version 1, in one file with its key.
$redis->command('CONFIG', 'SET', 'tls-ca-cert-file', $stranger->ca);
$both = Scratch::file('both.pem', file_get_contents($stranger->cert) . file_get_contents($stranger->key));
works(new_lock(dsn: "{$dsn}&ssl[local_cert]={$both}"));
done();
--EXPECT--
ok
