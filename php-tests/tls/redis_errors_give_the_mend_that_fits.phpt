--TEST--
Each refusal of a certificate names options, and those make it work
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$tls = new Certificates(['subjectAltName=DNS:other.invalid']);
$redis = new RedisServer(tls: $tls);
$at = static fn(string $options): \SLock => new_lock(dsn: redis_dsn("rediss://127.0.0.1:{$redis->tlsPort}", $options));
refused($at(''), "not in the system's authorities", 'option ca', 'verify_peer=0');
works($at('verify_peer=0'));
works($at('ssl[verify_peer]=false&ssl[verify_peer_name]=false'));
refused($at('ssl[allow_self_signed]=1'), 'option ca');

refused($at("ca={$tls->ca}"), 'is for other.invalid, not for 127.0.0.1', 'peer_name', 'verify_peer_name=0');
works($at("ssl[cafile]={$tls->ca}&ssl[peer_name]=other.invalid"));
works($at("ca={$tls->ca}&verify_peer_name=0"));
refused($at("ca={$tls->ca}&peer_name=third.invalid"), 'not for third.invalid');
refused($at('verify_peer_name=0&ca=' . (new Certificates([], issuer: false))->ca), 'option ca');

$byAddress = new Certificates(Certificates::AUTHORITY, '127.0.0.1', false);
$redis->command('CONFIG', 'SET', 'tls-cert-file', $byAddress->cert, 'tls-key-file', $byAddress->key);
works($at("ca={$byAddress->ca}"));

refused($at("ca={$tls->ca}.missing"), "{$tls->ca}.missing");
refused($at('ca=' . Scratch::file('empty.pem')), 'PEM');
refused(new_lock(dsn: "rediss://{$redis->address()}?ca={$tls->ca}&timeout=0.2"), 'TLS');
refused(new_lock(dsn: "redis://127.0.0.1:{$redis->tlsPort}?timeout=0.2"));
done();
--EXPECT--
ok
