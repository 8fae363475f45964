--TEST--
SLock accepts a certificate if OpenSSL does, and refuses it with the cause if OpenSSL does
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server', 'openssl');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../redis/support/autoload.php';

$ca = Certificates::AUTHORITY;
$named = Certificates::LOCALHOST;
$root = new Certificates($ca, 'root', false);
$middle = new Certificates($ca, 'middle', $root);
$leaf = new Certificates($named, 'leaf', $root);
$under = static fn(array $extensions, array $own = [], int $days = 2): Certificates => new Certificates($own, issuer: new Certificates($extensions, 'root', false, $days));
$elsewhere = [...$ca, 'nameConstraints=permitted;DNS:example.org'];

// Each has the certificate, what the refusal says if there is one, and the file to trust if not its own root.
$cases = [
    'a usual one' => [$leaf],
    'a usual one below an intermediate' => [new Certificates(issuer: $middle)],
    'below a trusted intermediate' => [new Certificates(issuer: $middle), null, $middle->cert],
    'trusted itself, without its root' => [$leaf, null, $leaf->cert],
    'from openssl req -x509' => [new Certificates([...$ca, 'subjectAltName=DNS:localhost'], issuer: false, algorithm: 'rsa:2048')],
    'the same with only a common name' => [new Certificates($ca, issuer: false)],
    'self-signed, and no authority' => [new Certificates(issuer: false)],
    'an authority that another signed' => [new Certificates($ca, issuer: $root)],
    'version 1' => [new Certificates([], issuer: $root, algorithm: 'ed25519')],
    'version 1 below an intermediate' => [new Certificates([], issuer: $middle)],
    'version 1 below a root of version 1' => [$under([])],
    'a common name beside an address' => [new Certificates(['subjectAltName=IP:192.0.2.1'], issuer: $root)],
    'within a name constraint' => [$under([...$ca, 'nameConstraints=permitted;DNS:localhost'], $named)],
    'with nsCertType for servers' => [new Certificates([...$named, 'nsCertType=client,server'], issuer: $root)],
    'below a root with critical policy constraints' => [$under([...$ca, 'policyConstraints=critical,inhibitPolicyMapping:0'], $named)],

    'expired' => [new Certificates(issuer: $root, days: -1), 'expired at'],
    'expired and self-signed' => [new Certificates($ca, issuer: false, days: -1), 'expired at'],
    'expired and version 1' => [new Certificates([], issuer: $root, days: -1), 'expired at'],
    'below an expired root' => [$under($ca, $named, -1), 'authority, CN=root: certificate has expired'],
    'below an expired intermediate' => [new Certificates([], issuer: new Certificates($ca, 'middle', $root, -1)), 'authority, CN=middle: certificate has expired'],
    'from another authority' => [new Certificates([]), 'is from CN=SLock test authority', $root->ca],
    'from an authority of the same name' => [$under($ca, $named), 'is from CN=root, which is not in', $root->ca],
    'version 1 from an authority of the same name' => [$under($ca), 'is from CN=root, which is not in', $root->ca],
    'a namesake that is no authority' => [new Certificates(issuer: false), 'self-signed', (new Certificates(issuer: false))->ca],
    'another self-signed one' => [new Certificates($ca, issuer: false), 'self-signed', (new Certificates($ca, issuer: false))->ca],
    'another name' => [new Certificates(['subjectAltName=DNS:other.invalid'], issuer: $root), 'is for other.invalid, not for localhost'],
    'another common name' => [new Certificates([], 'other.invalid', $root), 'is for other.invalid'],
    'another name, self-signed' => [new Certificates($ca, 'other.invalid', false), 'is for other.invalid'],
    'a bare star' => [new Certificates([], '*', $root), 'is for *'],
    'below a leaf' => [new Certificates(issuer: $leaf), 'authority, CN=leaf: invalid CA'],
    'version 1 below a leaf' => [new Certificates([], issuer: $leaf), 'authority, CN=leaf: invalid CA'],
    'below a leaf of version 1' => [new Certificates([], issuer: new Certificates([], 'leaf', $root)), 'authority, CN=leaf: invalid CA'],
    'below a trusted leaf' => [$under($named, $named), 'authority, CN=root: invalid CA'],
    'below a root whose key may not sign' => [$under([...$ca, 'keyUsage=digitalSignature']), 'authority, CN=root: invalid CA'],
    'past a path length' => [new Certificates([], issuer: new Certificates($ca, 'middle', new Certificates(['basicConstraints=CA:TRUE,pathlen:0'], 'root', false))), 'path length constraint'],
    'outside a name constraint' => [$under($elsewhere, $named), 'permitted subtree violation'],
    'for clients only' => [new Certificates(['extendedKeyUsage=clientAuth'], issuer: $root), 'certificate purpose'],
    'for signing certificates only' => [new Certificates([...$ca, 'keyUsage=keyCertSign'], issuer: false, algorithm: 'rsa:2048'), 'certificate purpose'],
    'with an unknown critical extension' => [new Certificates(['1.2.3.4=critical,ASN1:NULL'], issuer: $root), 'critical extension'],
    'the same, self-signed' => [new Certificates([...$named, '1.2.3.4=critical,ASN1:NULL'], issuer: false), 'critical extension'],
    'below a root with one' => [$under([...$ca, '1.2.3.4=critical,ASN1:NULL'], $named), 'CN=root: unhandled critical extension'],
    'with nsCertType for clients' => [new Certificates([...$named, 'nsCertType=client'], issuer: $root), 'certificate purpose'],
    'a common name outside a name constraint' => [new Certificates(['basicConstraints=CA:FALSE'], 'db.invalid', new Certificates($elsewhere, 'root', false)), 'permitted subtree violation', null, 'db.invalid'],
    'a star' => [new Certificates([], '*.db.invalid', $root), null, null, 'a.db.invalid'],
    'a star, two labels up' => [new Certificates([], '*.db.invalid', $root), 'is for *.db.invalid', null, 'a.b.db.invalid'],
];
$redis = new RedisServer(tls: $leaf);
foreach ($cases as $case => $row) {
    [$tls, $refusal, $trusted, $name] = $row + [null, null, null, 'localhost'];
    $trusted ??= $tls->ca;
    $openssl = new Process(['openssl', 'verify', '-partial_chain', '-purpose', 'sslserver', '-verify_hostname', $name, '-CAfile', $trusted, '-untrusted', $tls->cert, $tls->cert], log: Scratch::file('log'));
    same($refusal === null, $openssl->wait() === 0, "OpenSSL's verdict on: {$case}");
    foreach (['TLSv1.2', 'TLSv1.3'] as $index => $version) {
        $redis->command('CONFIG', 'SET', 'tls-cert-file', $tls->cert, 'tls-key-file', $tls->key, 'tls-protocols', $version);
        // A DSN of its own gets a connection of its own.
        $timeout = 10 + $index + array_search($case, array_keys($cases), true) / 100;
        $lock = new_lock(dsn: redis_dsn("rediss://127.0.0.1:{$redis->tlsPort}?peer_name={$name}&ca={$trusted}&timeout={$timeout}"));
        try {
            $refusal === null ? works($lock) : refused($lock, $refusal);
        } catch (\Throwable $failure) {
            throw new \AssertionError("{$case}, on {$version}: {$failure->getMessage()}");
        }
    }
}
done();
--EXPECT--
ok
