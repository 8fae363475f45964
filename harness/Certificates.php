<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A private authority and its certificate for localhost, good for servers and clients. Paths of PEM files. */
final class Certificates
{
    public readonly string $ca;
    public readonly string $cert;
    public readonly string $key;

    public function __construct(string $names = 'DNS:localhost,IP:127.0.0.1')
    {
        $dir = Scratch::dir();
        $this->ca = "{$dir}/ca.pem";
        $this->cert = "{$dir}/cert.pem";
        $this->key = "{$dir}/key.pem";
        $request = explode(' ', 'openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256');
        Process::run([...$request, '-subj', '/CN=SLock test authority', '-keyout', "{$dir}/ca.key", '-out', $this->ca]);
        Process::run([
            ...$request,
            ...['-subj', '/CN=localhost', '-CA', $this->ca, '-CAkey', "{$dir}/ca.key"],
            ...['-addext', 'basicConstraints=CA:FALSE', '-addext', "subjectAltName={$names}"],
            ...['-keyout', $this->key, '-out', $this->cert],
        ]);
    }
}
