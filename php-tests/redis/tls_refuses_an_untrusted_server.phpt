--TEST--
TLS refuses an unknown authority, a certificate for another host, and a port without TLS
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
Skip::unlessProgram('openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/support/autoload.php';

$tls = new Certificates();
$other = new Certificates('DNS:other.invalid');
$redis = new RedisServer(tls: $tls);
$misnamed = new RedisServer(tls: $other);
works(new_lock(dsn: redis_dsn("rediss://127.0.0.1:{$redis->tlsPort}?ca={$tls->ca}")));
refused(new_lock(dsn: "rediss://127.0.0.1:{$redis->tlsPort}"), 'certificate');
refused(new_lock(dsn: "rediss://127.0.0.1:{$redis->tlsPort}?ca={$other->ca}"), 'certificate');
refused(new_lock(dsn: "rediss://127.0.0.1:{$misnamed->tlsPort}?ca={$other->ca}"), 'certificate');
refused(new_lock(dsn: "rediss://{$redis->address()}?ca={$tls->ca}&timeout=0.2"));
refused(new_lock(dsn: "redis://127.0.0.1:{$redis->tlsPort}?timeout=0.2"));
refused(new_lock(dsn: "rediss://127.0.0.1:{$redis->tlsPort}?ca={$tls->ca}.missing"), "{$tls->ca}.missing");
refused(new_lock(dsn: "rediss://127.0.0.1:{$redis->tlsPort}?ca=" . Scratch::file('empty.pem')));
done();
--EXPECT--
ok
