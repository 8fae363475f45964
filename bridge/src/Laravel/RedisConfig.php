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
 * }
 */
final class RedisConfig
{
    /** @var list<Settings> One server, or the nodes of a cluster. */
    private readonly array $servers;

    /** @var Settings Those of the first server, with the options that apply to it. */
    private readonly array $settings;

    private readonly bool $isCluster;
    private readonly bool $hasOwnPrefix;

    public function __construct(
        private readonly RedisStore $store,
    ) {
        $manager = $store->getRedis();
        if (!$manager instanceof RedisManager) {
            throw DefaultBackend::needsDsn('its Redis connections are made by ' . $manager::class);
        }
        /** @var string $name */
        $name = (self::read($store, 'lockConnection') ?? self::read($store, 'connection')) ?: 'default';
        /** @var string $client */
        $client = self::read($manager, 'driver');
        if (!in_array($client, ['phpredis', 'predis', 'relay'], true)) {
            throw DefaultBackend::needsDsn("SLock cannot read the settings of the Redis client '{$client}'");
        }

        /** @var array<string, array<array-key, mixed>|string> $config */
        $config = self::read($manager, 'config');
        $this->isCluster = !isset($config[$name]);
        $clusters = $this->isCluster ? self::section($config, 'clusters') : [];
        $entry = $this->isCluster ? self::section($clusters, $name) : self::expandUrl($config[$name] ?? []);
        $options = array_replace(self::section($config, 'options'), self::section($clusters, 'options'), self::section($entry, 'options'));
        if (isset($options['replication']) || $client === 'predis' && $this->isCluster && ($options['cluster'] ?? null) !== 'redis') {
            throw DefaultBackend::needsDsn("Predis spreads the connection '{$name}' over several servers");
        }
        $this->hasOwnPrefix = isset($entry['prefix']);
        $nodes = $this->isCluster ? array_filter($entry, is_int(...), ARRAY_FILTER_USE_KEY) : [$entry];
        $this->servers = array_map(self::expandUrl(...), array_values($nodes));
        $server = $this->servers[0] ?? throw new \InvalidArgumentException("Redis connection [{$name}] not configured.");

        // phpredis lets the options override a server's settings. Predis has `parameters` as their defaults instead.
        $parameters = self::section($options, 'parameters');
        $defaults = self::section($parameters, $name) ?: $parameters;
        /** @var Settings $settings */
        $settings = $client === 'predis' ? [...$defaults, ...array_filter($server), 'prefix' => $options['prefix'] ?? null] : [...$server, ...$options];
        $this->settings = $settings;
    }

    public function dsn(): string
    {
        $settings = $this->settings;
        $password = $settings['password'] ?? '';
        [$user, $password] = is_array($password) ? array_pad($password, -2, '') : [$settings['username'] ?? '', $password];
        $login = (string) $password === '' ? '' : rawurlencode($user) . ':' . rawurlencode((string) $password) . '@';
        $query = ['db' => $this->isCluster ? null : ((int) ($settings['database'] ?? 0) ?: null)];

        $host = $settings['host'] ?? '';
        $scheme = strtolower(strstr($host, '://', true) ?: $settings['scheme'] ?? $settings['driver'] ?? '');
        if ($scheme === 'unix' || str_starts_with($host, '/')) {
            $path = str_replace('%2F', '/', rawurlencode($settings['path'] ?? self::withoutScheme($host)));

            return "redis+unix://{$login}{$path}" . self::query($query);
        }
        // A cluster of phpredis uses TLS whenever it has a context.
        $isTls = in_array($scheme, ['tls', 'ssl', 'rediss'], true) || $this->isCluster && isset($settings['context']);
        if ($isTls) {
            $tls = $settings['context']['stream'] ?? $settings['context']['ssl'] ?? $settings['context'] ?? $settings['ssl'] ?? [];
            $query += ['ca' => $tls['cafile'] ?? null, 'cert' => $tls['local_cert'] ?? null, 'key' => $tls['local_pk'] ?? $tls['local_cert'] ?? null];
        }
        $addresses = implode(',', array_map(self::address(...), $this->isCluster ? $this->servers : [$settings]));

        return ($isTls ? 'rediss' : 'redis') . ($this->isCluster ? '+cluster' : '') . "://{$login}{$addresses}" . self::query($query);
    }

    public function prefix(): string
    {
        if (!$this->hasOwnPrefix) {
            return $this->settings['prefix'] ?? '';
        }
        // Versions of Laravel disagree on whether a connection's own prefix counts, so the client is asked.
        $connection = $this->store->lockConnection();
        if ($connection instanceof PhpRedisConnection) {
            return (string) $connection->__call('_prefix', ['']);
        }
        /** @var object{prefix: ?\Stringable} $options */
        $options = $connection->__call('getOptions', []);

        return (string) $options->prefix;
    }

    /**
     * @param array<array-key, mixed> $config
     * @return array<array-key, mixed>
     */
    private static function section(#[\SensitiveParameter] array $config, string $key): array
    {
        return is_array($config[$key] ?? null) ? $config[$key] : [];
    }

    /** Laravel has no getters for these properties. */
    private static function read(RedisStore|RedisManager $object, string $property): mixed
    {
        return (new \ReflectionProperty($object, $property))->getValue($object);
    }

    /** @param array<string, string|int|null> $options Those that are null are left out. */
    private static function query(array $options): string
    {
        return rtrim('?' . http_build_query($options, '', '&', PHP_QUERY_RFC3986), '?');
    }

    /** @return Settings */
    private static function expandUrl(#[\SensitiveParameter] mixed $server): array
    {
        /** @var string|array<array-key, mixed> $server */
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
