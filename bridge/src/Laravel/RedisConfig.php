<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\RedisStore;
use Illuminate\Redis\Connections\PhpRedisConnection;
use Illuminate\Redis\RedisManager;
use Illuminate\Support\ConfigurationUrlParser;

/**
 * Reads the DSN and the key prefix of a Redis store's lock connection from Laravel's configuration, without connecting.
 *
 * @internal
 * @phpstan-type Tls array{cafile?: string, local_cert?: string, local_pk?: string, stream?: array<string, string>, ssl?: array<string, string>}
 * @phpstan-type Settings array{
 *     driver?: string, scheme?: string, host?: string, port?: int|string, path?: string, database?: int|string,
 *     username?: ?string, password?: string|int|list<string>|null, prefix?: ?string, context?: Tls, ssl?: Tls,
 *     cluster?: string, replication?: string, options?: array<string, mixed>, parameters?: array<string, mixed>,
 * }
 */
final class RedisConfig
{
    /** @var list<Settings> One server, or the nodes of a cluster. */
    private readonly array $servers;

    /** @var Settings Those of the first server, with the options that apply to it. */
    private readonly array $settings;

    private readonly bool $isCluster;

    public function __construct(
        private readonly RedisStore $store,
    ) {
        $manager = $store->getRedis();
        if (!$manager instanceof RedisManager) {
            throw DefaultBackend::needsDsn('its Redis connections are made by ' . $manager::class);
        }
        // Laravel has no getters for these.
        $name = (fn(): string => ($this->lockConnection ?? $this->connection) ?: 'default')->call($store);
        [$client, $config] = (fn(): array => [$this->driver, $this->config])->call($manager);
        if (!in_array($client, ['phpredis', 'predis', 'relay'], true)) {
            throw DefaultBackend::needsDsn("SLock cannot read the settings of the Redis client '{$client}'");
        }

        $this->isCluster = !isset($config[$name]);
        $servers = $this->isCluster ? $config['clusters'][$name] ?? [] : [$config[$name]];
        $options = [
            ...$config['options'] ?? [],
            ...$this->isCluster ? $config['clusters']['options'] ?? [] : [],
            ...($this->isCluster ? $servers : $servers[0])['options'] ?? [],
        ];
        unset($servers['options'], $servers['prefix']);
        $this->servers = array_map(self::expandUrl(...), array_values($servers));
        $server = $this->servers[0] ?? throw new \InvalidArgumentException("Redis connection [{$name}] not configured.");
        if (isset($options['replication']) || $client === 'predis' && $this->isCluster && ($options['cluster'] ?? null) !== 'redis') {
            throw DefaultBackend::needsDsn("Predis spreads the connection '{$name}' over several servers");
        }
        // phpredis lets the options override a server's settings. Predis has `parameters` as their defaults instead.
        $defaults = $options['parameters'][$name] ?? $options['parameters'] ?? [];
        $this->settings = $client === 'predis'
            ? [...$defaults, ...array_filter($server), 'prefix' => $options['prefix'] ?? null]
            : [...$server, ...$options];
    }

    public function dsn(): string
    {
        $settings = $this->settings;
        $password = $settings['password'] ?? '';
        [$user, $password] = is_array($password) ? array_pad($password, -2, '') : [$settings['username'] ?? '', $password];
        $login = (string) $password === '' ? '' : rawurlencode((string) $user) . ':' . rawurlencode((string) $password) . '@';
        $query = $this->isCluster ? [] : ['db' => (int) ($settings['database'] ?? 0)];

        $host = $settings['host'] ?? '';
        $scheme = strtolower(strstr($host, '://', true) ?: $settings['scheme'] ?? $settings['driver'] ?? '');
        if ($scheme === 'unix' || str_starts_with($host, '/')) {
            $path = str_replace('%2F', '/', rawurlencode($settings['path'] ?? self::withoutScheme($host)));

            return "redis+unix://{$login}{$path}?" . http_build_query($query);
        }
        // A cluster of phpredis uses TLS whenever it has a context.
        $isTls = in_array($scheme, ['tls', 'ssl', 'rediss'], true) || $this->isCluster && isset($settings['context']);
        if ($isTls) {
            $tls = $settings['context']['stream'] ?? $settings['context']['ssl'] ?? $settings['context'] ?? $settings['ssl'] ?? [];
            $query += ['ca' => $tls['cafile'] ?? null, 'cert' => $tls['local_cert'] ?? null, 'key' => $tls['local_pk'] ?? $tls['local_cert'] ?? null];
        }
        $addresses = implode(',', array_map(self::address(...), $this->isCluster ? $this->servers : [$settings]));
        $options = http_build_query($query, '', '&', PHP_QUERY_RFC3986);

        return ($isTls ? 'rediss' : 'redis') . ($this->isCluster ? '+cluster' : '') . "://{$login}{$addresses}" . ($options === '' ? '' : "?{$options}");
    }

    public function prefix(): string
    {
        if (!isset($this->servers[0]['prefix'])) {
            return $this->settings['prefix'] ?? '';
        }
        // Versions of Laravel disagree on whether a connection's own prefix counts, so the client is asked.
        $connection = $this->store->lockConnection();

        return $connection instanceof PhpRedisConnection
            ? $connection->client()->_prefix('')
            : (string) $connection->client()->getOptions()->prefix?->getPrefix();
    }

    /**
     * @param string|array<string, mixed> $server
     * @return Settings
     */
    private static function expandUrl(#[\SensitiveParameter] string|array $server): array
    {
        /** @var Settings */
        return is_array($server) && !isset($server['url']) ? $server : (new ConfigurationUrlParser())->parseConfiguration($server);
    }

    /** @param Settings $server */
    private static function address(#[\SensitiveParameter] array $server): string
    {
        $host = trim(self::withoutScheme($server['host'] ?? '127.0.0.1'), '[]');

        return (str_contains($host, ':') ? "[{$host}]" : $host) . ':' . ((int) ($server['port'] ?? 0) ?: 6379);
    }

    private static function withoutScheme(string $host): string
    {
        return explode('://', $host, 2)[1] ?? $host;
    }
}
