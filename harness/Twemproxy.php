<?php

declare(strict_types=1);

namespace SLock\Testing;

/** twemproxy, which spreads keys over Redis servers of its own and hangs up on commands that it doesn't know. */
final class Twemproxy extends Server
{
    /** @var non-empty-list<RedisServer> */
    public readonly array $shards;

    private readonly int $statsPort;

    /**
     * @param array<string, string|int> $settings Of the pool, as YAML.
     * @param ?string $password For the proxy and its servers alike.
     * @param list<string> $config Lines of each server's redis.conf.
     */
    public function __construct(int $shards = 3, array $settings = [], private readonly ?string $password = null, array $config = [])
    {
        parent::__construct();
        $this->statsPort = free_port();
        $this->shards = array_map(static fn(): RedisServer => new RedisServer($config, $password), range(1, $shards));
        $settings += ['listen' => "127.0.0.1:{$this->port}", 'redis' => 'true'] + ($password === null ? [] : ['redis_auth' => $password]);
        $lines = ['pool:'];
        foreach ($settings as $name => $value) {
            $lines[] = "  {$name}: {$value}";
        }
        $lines[] = '  servers:';
        foreach ($this->shards as $number => $shard) {
            $lines[] = "    - {$shard->address()}:1 shard{$number}";
        }
        file_put_contents("{$this->dir}/nutcracker.yml", implode("\n", $lines) . "\n");
        $this->start();
    }

    /** See redis_dsn() for the arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0): string
    {
        $login = $this->password === null ? '' : ':' . rawurlencode($this->password) . '@';

        return redis_dsn("redis://{$login}127.0.0.1:{$this->port}", $options, $grace);
    }

    /** The server that gets this key just now. It needs a proxy without a password, and servers that allow INFO. */
    public function shardOf(string $key): RedisServer
    {
        $port = (new RedisClient($this->port))->command('EVAL', 'return redis.call("INFO", "server"):match("tcp_port:(%d+)")', 1, $key);

        return array_values(array_filter($this->shards, static fn(RedisServer $shard): bool => $shard->port === (int) $port))[0];
    }

    protected function commandLine(): array
    {
        return [(string) which('nutcracker'), "--conf-file={$this->dir}/nutcracker.yml", '--stats-addr=127.0.0.1', "--stats-port={$this->statsPort}"];
    }
}
