<?php

declare(strict_types=1);

namespace SLock\Bridge;

/**
 * Where locks are: a back end and a prefix. What passes a lock to another process carries a digest of its place, so that a
 * receiver that would look elsewhere can say so.
 *
 * @internal
 */
final class Place
{
    /**
     * Stored Keys and owners rely on the result.
     *
     * @param string|list<string>|null $dsn Null stands for slock.dsn.
     * @param ?string $prefix Null stands for slock.prefix.
     */
    public static function of(#[\SensitiveParameter] string|array|null $dsn, ?string $prefix): string
    {
        $nodes = is_array($dsn) ? $dsn : (preg_split('~\s+(?=[\w+]+://)~', trim($dsn ?? (string) ini_get('slock.dsn'))) ?: []);
        $servers = array_map(static fn(string $node): string => rtrim(self::server($node), '/') . self::database($node), $nodes);
        sort($servers);

        return hash('crc32c', serialize([$servers, $prefix ?? (string) ini_get('slock.prefix')]));
    }

    /** A DSN without its credentials and options: a lock may pass to a worker that has others. Stored Keys rely on the result. */
    public static function server(#[\SensitiveParameter] string $dsn): string
    {
        // Symfony's spelling for several servers has them among the options.
        $hosts = [];
        preg_match_all('~[?&]host\[[^]]*]~', $dsn, $hosts);

        return (string) preg_replace('~(?<=:).*@|\?.*|password=[^;]*~s', '', $dsn) . implode('', $hosts[0]);
    }

    /** @param string $what The Key or owner, as the subject of a sentence. */
    public static function mismatch(string $what, ?string $prefix): string
    {
        $prefix ??= (string) ini_get('slock.prefix');

        return "{$what} comes from a store with another prefix or DSN, so this store, whose prefix is \"{$prefix}\", cannot reach its lock. "
            . 'Give both the same prefix and DSN.';
    }

    /** The Redis database that an option names, written as a path. */
    private static function database(#[\SensitiveParameter] string $dsn): string
    {
        $option = [];

        return preg_match('~[?&](?:db|database|dbindex)=([1-9]\d*)~', $dsn, $option) === 1 ? "/{$option[1]}" : '';
    }
}
