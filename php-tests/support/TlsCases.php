<?php

declare(strict_types=1);

namespace SLock\Testing;

/** TLS options as PHP's streams take them, each with a Redis on 127.0.0.1 that they let in or refuse. */
final class TlsCases
{
    /** @var array<string, array{RedisServer, array<string, mixed>}> */
    public readonly array $accepted;

    /** @var list<array{RedisServer, array<string, mixed>, string}> With the option that mends each. */
    public readonly array $refused;

    public function __construct()
    {
        $tls = new Certificates(['subjectAltName=DNS:cache.internal'], 'cache.internal');
        $own = new Certificates(issuer: false);
        [$named, $mutual, $selfSigned] = [new RedisServer(tls: $tls), new RedisServer(['tls-auth-clients yes'], tls: $tls), new RedisServer(tls: $own)];
        copy($tls->ca, ($folder = Scratch::dir()) . '/ca.pem');
        Process::run(['openssl', 'rehash', $folder]);
        Process::run(['openssl', 'pkey', '-in', $tls->key, '-aes128', '-passout', 'pass:a b&c', '-out', $encrypted = Scratch::file('key.pem')]);
        $digest = static fn(string $algorithm): string => hash($algorithm, Process::run(['openssl', 'x509', '-in', $tls->cert, '-outform', 'DER']));

        $trusting = ['cafile' => $tls->ca, 'peer_name' => 'cache.internal'];
        $blind = ['verify_peer' => false, 'verify_peer_name' => false];
        $client = [...$trusting, 'local_cert' => $tls->cert, 'local_pk' => $encrypted];
        $this->accepted = [
            'no verification' => [$named, $blind],
            'no verification of the name' => [$named, ['cafile' => $tls->ca, 'verify_peer_name' => false]],
            'another name' => [$named, $trusting],
            'a folder of authorities' => [$named, ['capath' => $folder, 'peer_name' => 'cache.internal']],
            'a self-signed certificate' => [$selfSigned, ['allow_self_signed' => true]],
            'a fingerprint' => [$named, [...$blind, 'peer_fingerprint' => $digest('sha1')]],
            'a fingerprint by algorithm' => [$named, [...$blind, 'peer_fingerprint' => ['sha256' => $digest('sha256')]]],
            'an encrypted key' => [$mutual, [...$client, 'passphrase' => 'a b&c']],
        ];
        $this->refused = [
            [$named, ['peer_name' => 'cache.internal'], 'cafile'],
            [$named, ['cafile' => $tls->ca], 'peer_name'],
            [$selfSigned, ['allow_self_signed' => false], 'cafile'],
            [$named, [...$blind, 'peer_fingerprint' => sha1('another')], 'peer_fingerprint'],
            [$named, [...$blind, 'peer_fingerprint' => 'no digest'], 'peer_fingerprint'],
            [$mutual, $trusting, 'local_cert'],
            [$mutual, [...$client, 'passphrase' => 'hunter2'], 'passphrase'],
        ];
    }
}
