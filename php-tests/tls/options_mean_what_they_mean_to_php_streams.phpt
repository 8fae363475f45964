--TEST--
allow_self_signed, capath, peer_fingerprint and passphrase accept a server exactly if PHP's streams do
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'openssl');
Skip::unless(extension_loaded('openssl'), 'needs the openssl extension');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$signed = new Certificates();
$selfSigned = new Certificates(issuer: false);
$expired = new Certificates(issuer: false, days: -1);
$redis = new RedisServer(tls: $signed);

[$folder, $emptyFolder, $lockedKey] = [Scratch::dir(), Scratch::dir(), Scratch::file('locked.pem')];
copy($signed->ca, "{$folder}/ca.pem");
Process::run(['openssl', 'rehash', $folder]);
Process::run(['openssl', 'pkey', '-in', $signed->key, '-aes128', '-passout', 'pass:open&s@me', '-out', $lockedKey]);
$digest = static fn(Certificates $of, string $algorithm): string => openssl_x509_fingerprint(file_get_contents($of->cert), $algorithm);
$unverified = ['verify_peer' => false, 'verify_peer_name' => false];
$client = ['cafile' => $signed->ca, 'local_cert' => $signed->cert, 'local_pk' => $lockedKey];

// Each has the server's certificate, the options, and what the refusal says if there is one.
$cases = [
    [$selfSigned, ['allow_self_signed' => true]],
    [$selfSigned, ['allow_self_signed' => false], 'is self-signed'],
    [$selfSigned, ['allow_self_signed' => true, 'peer_name' => 'other.invalid'], 'not for other.invalid'],
    [$expired, ['allow_self_signed' => true], 'expired'],
    [$signed, ['allow_self_signed' => true], 'option ca'],

    [$signed, ['capath' => $folder]],
    [$signed, ['capath' => $folder, 'cafile' => $selfSigned->ca]],
    [$signed, ['capath' => $emptyFolder], "not in {$emptyFolder}"],
    [$signed, ['capath' => "{$folder}/missing"], "missing can't be read"],

    [$signed, ['cafile' => $signed->ca, 'peer_fingerprint' => $digest($signed, 'md5')]],
    [$signed, [...$unverified, 'peer_fingerprint' => strtoupper($digest($signed, 'sha1'))]],
    [$signed, [...$unverified, 'peer_fingerprint' => ['sha256' => $digest($signed, 'sha256')]]],
    [$signed, ['peer_fingerprint' => $digest($signed, 'sha1')], 'option ca'],
    [$signed, ['cafile' => $signed->ca, 'peer_fingerprint' => $digest($selfSigned, 'sha1')], 'option peer_fingerprint'],
    [$signed, [...$unverified, 'peer_fingerprint' => $digest($selfSigned, 'sha1')], 'option peer_fingerprint'],
    [$signed, [...$unverified, 'peer_fingerprint' => ['sha1' => $digest($signed, 'sha1'), 'sha256' => $digest($selfSigned, 'sha256')]], 'sha256 fingerprint'],

    [$signed, [...$client, 'passphrase' => 'open&s@me']],
    [$signed, [...$client, 'passphrase' => 'wrong'], 'option passphrase'],
];
foreach ($cases as $case => $row) {
    [$tls, $options, $refusal] = $row + [2 => null];
    $redis->command('CONFIG', 'SET', 'tls-cert-file', $tls->cert, 'tls-key-file', $tls->key, 'tls-auth-clients', isset($options['local_cert']) ? 'yes' : 'no');
    $stream = @stream_socket_client("tls://localhost:{$redis->tlsPort}", context: stream_context_create(['ssl' => $options]));
    same($refusal === null, $stream !== false, "PHP's verdict on case {$case}");
    // A DSN of its own gets a connection of its own.
    $query = http_build_query(['timeout' => 10 + $case, 'ssl' => $options], encoding_type: PHP_QUERY_RFC3986);
    $lock = new_lock(dsn: redis_dsn("rediss://localhost:{$redis->tlsPort}?{$query}"));
    $refusal === null ? works($lock) : refused($lock, $refusal);
}
refused(new_lock(dsn: "rediss://localhost:{$redis->tlsPort}?ca={$signed->ca}&cert={$signed->cert}&key={$lockedKey}"), 'is encrypted');
refused(new_lock(dsn: "rediss://localhost:{$redis->tlsPort}?capath={$folder}%00"), "can't be read");
done();
--EXPECT--
ok
