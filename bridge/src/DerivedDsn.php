<?php

declare(strict_types=1);

namespace SLock\Bridge;

use SLock\BackendException;

/**
 * A Redis DSN that a bridge makes from another client's settings. The user never sees it, so errors must name those settings.
 *
 * @internal
 */
final class DerivedDsn
{
    /** The options that PHP's streams name otherwise than SLock's errors do. */
    private const STREAM_NAMES = ['ca' => 'cafile', 'cert' => 'local_cert', 'key' => 'local_pk'];

    private const TLS_OPTION = 'ca|capath|cert|key|passphrase|peer_name|peer_fingerprint|allow_self_signed|verify_peer_name|verify_peer';

    public readonly string $dsn;

    /**
     * @param string $server The DSN up to its options.
     * @param array<string, mixed> $options Those that are null or '' are left out.
     * @param string $tlsSetting How the user writes a TLS option, with %s for its name in PHP's streams.
     * @param string $origin A sentence that says where the settings are, and how to give a DSN instead.
     */
    public function __construct(
        #[\SensitiveParameter]
        string $server,
        #[\SensitiveParameter]
        array $options,
        private readonly string $tlsSetting,
        private readonly string $origin,
    ) {
        $given = array_filter($options, static fn(mixed $value): bool => $value !== '');
        $this->dsn = rtrim("{$server}?" . http_build_query($given, '', '&', PHP_QUERY_RFC3986), '?');
    }

    /** @param string $scheme A client's, such as "tcp", "rediss" or "tlsv1.3". */
    public static function isTls(string $scheme): bool
    {
        return preg_match('~^(rediss|ssl|tls)~i', $scheme) === 1;
    }

    /**
     * The DSN options under which SLock trusts the servers that PHP's streams trust, and shows the same certificate.
     *
     * @param array<array-key, mixed> $stream The "ssl" options of a stream context.
     * @return array<string, mixed>
     */
    public static function tlsOptions(#[\SensitiveParameter] array $stream): array
    {
        // As in PHP, a check is on unless it is given, and a null turns it off.
        $isOn = static fn(string $check): bool => !array_key_exists($check, $stream) || boolval($stream[$check]);
        $options = ['peer_fingerprint' => $stream['peer_fingerprint'] ?? null];
        if ($stream['local_cert'] ?? false) {
            $options += ['cert' => $stream['local_cert'], 'key' => $stream['local_pk'] ?? null, 'passphrase' => $stream['passphrase'] ?? null];
        }
        // SLock refuses options that contradict each other, where PHP ignores one of them.
        if (!$isOn('verify_peer')) {
            return $options + ['verify_peer' => 0];
        }
        $options += [
            'ca' => $stream['cafile'] ?? (string) ini_get('openssl.cafile'),
            'capath' => $stream['capath'] ?? (string) ini_get('openssl.capath'),
            'allow_self_signed' => (int) boolval($stream['allow_self_signed'] ?? false),
        ];

        return $options + ($isOn('verify_peer_name') ? ['peer_name' => $stream['peer_name'] ?? null] : ['verify_peer_name' => 0]);
    }

    /** The same error, in the words of the user's settings if it speaks of the DSN. */
    public function explain(BackendException|\ValueError $error): BackendException|\ValueError
    {
        if (!str_contains($error->getMessage(), 'DSN')) {
            return $error;
        }
        $setting = fn(string $option): string => sprintf($this->tlsSetting, self::STREAM_NAMES[$option] ?? $option);
        $message = preg_replace_callback_array([
            '~Correct the DSN~' => static fn(): string => 'Correct that setting',
            '~DSN options cert and key~' => static fn(): string => "settings {$setting('cert')} and {$setting('key')}",
            '~DSN option (' . self::TLS_OPTION . ')\b~' => static fn(array $found): string => 'setting ' . $setting((string) $found[1]),
            '~\b(verify_peer(?:_name)?)=~' => static fn(array $found): string => $setting((string) $found[1]) . '=',
        ], $error->getMessage());
        $message = rtrim((string) $message, '.') . ". {$this->origin}";

        return $error instanceof BackendException ? new BackendException($message) : new \ValueError($message);
    }

    /** @return array<string, string> Not the DSN, which may hold a password. */
    public function __debugInfo(): array
    {
        return ['origin' => $this->origin];
    }
}
