<?php

declare(strict_types=1);

namespace SLock\Bridge\Laravel;

use Illuminate\Cache\RedisStore;
use Illuminate\Redis\Connections\PhpRedisConnection;
use Illuminate\Redis\RedisManager;
use Illuminate\Support\ConfigurationUrlParser;
use SLock\Bridge\DerivedDsn;

/**
 * Reads the DSN and the key prefix of a Redis store's lock connection from Laravel's configuration, without connecting.
 *
 * @internal
 * @phpstan-type Settings array{
 *     driver?: string, scheme?: string, host?: string, port?: int|string, path?: string, database?: int|string,
 *     username?: ?string, password?: string|int|list<string>|null, prefix?: ?string,
 *     context?: array<string, mixed>, ssl?: array<string, mixed>,
 * }
 */
final class RedisConfig
{
    /** @var list<Settings> One server, or the nodes of a cluster. */
    private readonly array $servers;

    /** @var Settings Those of the first server, with the options that apply to it. */
    private readonly array $settings;

    private readonly string $name;
    private readonly bool $isPredis;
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

        $this->name = $name;
        $this->isPredis = $client === 'predis';

        /** @var array<string, array<array-key, mixed>|string> $config */
        $config = self::read($manager, 'config');
        $this->isCluster = !isset($config[$name]);
        $clusters = $this->isCluster ? self::section($config, 'clusters') : [];
        $entry = $this->isCluster ? self::section($clusters, $name) : self::expandUrl($config[$name] ?? []);
        $options = array_replace(self::section($config, 'options'), self::section($clusters, 'options'), self::section($entry, 'options'));
        if (isset($options['replication']) || $this->isPredis && $this->isCluster && ($options['cluster'] ?? null) !== 'redis') {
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
        $settings = $this->isPredis ? [...$defaults, ...array_filter($server), 'prefix' => $options['prefix'] ?? null] : [...$server, ...$options];
        $this->settings = $settings;
    }

    public function dsn(): DerivedDsn
    {
        $settings = $this->settings;
        $password = $settings['password'] ?? '';
        [$user, $password] = is_array($password) ? array_pad($password, -2, '') : [$settings['username'] ?? '', $password];
        $login = (string) $password === '' ? '' : rawurlencode($user) . ':' . rawurlencode((string) $password) . '@';
        $options = ['db' => $this->isCluster ? null : ((int) ($settings['database'] ?? 0) ?: null)];
        [$tlsKey, $tls] = $this->tlsSettings();

        $host = $settings['host'] ?? '';
        $scheme = strtolower(strstr($host, '://', true) ?: $settings['scheme'] ?? $settings['driver'] ?? '');
        if ($scheme === 'unix' || str_starts_with($host, '/')) {
            $server = "redis+unix://{$login}" . str_replace('%2F', '/', rawurlencode($settings['path'] ?? self::withoutScheme($host)));
        } else {
            $isTls = $this->usesTls($scheme);
            $options += $isTls ? DerivedDsn::tlsOptions($tls) : [];
            $addresses = implode(',', array_map(self::address(...), $this->isCluster ? $this->servers : [$settings]));
            $server = ($isTls ? 'rediss' : 'redis') . ($this->isCluster ? '+cluster' : '') . "://{$login}{$addresses}";
        }
        $origin = "SLock takes its settings from the Redis connection '{$this->name}' in config/database.php, unless the slock store in config/cache.php has a 'dsn'.";

        return new DerivedDsn($server, $options, "{$tlsKey}.%s", $origin);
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

    /** Unless a scheme says otherwise, phpredis uses TLS whenever it has options for it. */
    private function usesTls(string $scheme): bool
    {
        $context = $this->isPredis ? null : $this->settings['context'] ?? null;

        return DerivedDsn::isTls($scheme) || $scheme !== 'tcp' && ($this->isCluster ? $context !== null : isset($context['stream']));
    }

    /** @return array{string, array<array-key, mixed>} The key under which this client reads its TLS options, and those options. */
    private function tlsSettings(): array
    {
        if ($this->isPredis) {
            return ['ssl', self::section($this->settings, 'ssl')];
        }
        $context = self::section($this->settings, 'context');
        foreach (['stream', 'ssl'] as $key) {
            if (isset($context[$key])) {
                return ["context.{$key}", self::section($context, $key)];
            }
        }

        return [$this->isCluster ? 'context' : 'context.stream', $context];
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
