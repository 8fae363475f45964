<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A certificate, good for servers and clients, with its key and the authority to trust for it. Paths of PEM files. */
final class Certificates
{
    public const AUTHORITY = ['basicConstraints=critical,CA:TRUE'];
    public const LOCALHOST = ['basicConstraints=CA:FALSE', 'subjectAltName=DNS:localhost,IP:127.0.0.1'];

    public readonly string $ca;
    /** Also has the authorities between it and the root. */
    public readonly string $cert;
    public readonly string $key;

    /**
     * @param list<string> $extensions With none, OpenSSL 3.0 makes a certificate of version 1.
     * @param self|bool $issuer True for a new authority, and false to sign it with its own key.
     * @param int $days Negative for one that has expired.
     */
    public function __construct(
        array $extensions = self::LOCALHOST,
        string $commonName = 'localhost',
        self|bool $issuer = true,
        int $days = 2,
        string $algorithm = 'ec -pkeyopt ec_paramgen_curve:P-256',
    ) {
        $issuer = $issuer === true ? new self(self::AUTHORITY, 'SLock test authority', false) : $issuer;
        $dir = Scratch::dir();
        [$this->cert, $this->key] = ["{$dir}/cert.pem", "{$dir}/key.pem"];
        $this->ca = $issuer === false ? $this->cert : $issuer->ca;
        Process::run([
            ...explode(' ', "openssl req -new -nodes -newkey {$algorithm}"),
            ...['-subj', "/CN={$commonName}", '-keyout', $this->key, '-out', "{$dir}/request.pem"],
        ]);
        Process::run([
            ...['openssl', 'x509', '-req', '-in', "{$dir}/request.pem", '-days', (string) $days, '-out', $this->cert],
            ...($issuer === false ? ['-key', $this->key] : ['-CA', $issuer->cert, '-CAkey', $issuer->key]),
            ...($extensions === [] ? [] : ['-extfile', Scratch::file('extensions', implode("\n", $extensions))]),
        ]);
        if ($issuer !== false && $issuer->cert !== $issuer->ca) {
            file_put_contents($this->cert, file_get_contents($issuer->cert), FILE_APPEND);
        }
    }
}
