<?php

declare(strict_types=1);

namespace SLock\Testing;

/** One Redis without persistence, on a port and a unix socket, and with TLS on a second port if asked. */
final class RedisServer extends Server
{
    public readonly string $socket;
    public readonly ?int $tlsPort;

    /**
     * @param list<string> $config Lines of redis.conf. Any "sentinel" line makes it a Sentinel.
     * @param ?string $password The default user's.
     */
    public function __construct(
        private readonly array $config = [],
        private readonly ?string $password = null,
        ?Certificates $tls = null,
    ) {
        parent::__construct();
        $this->socket = "{$this->dir}/redis.sock";
        $this->tlsPort = $tls === null ? null : free_port();
        $lines = ['bind 127.0.0.1', "port {$this->port}", "dir {$this->dir}", 'save ""', 'repl-diskless-sync-delay 0'];
        array_push($lines, "unixsocket {$this->socket}", 'unixsocketperm 777');
        if ($password !== null) {
            $quoted = '"' . addcslashes($password, '"\\') . '"';
            array_push($lines, "requirepass {$quoted}", "masterauth {$quoted}");
        }
        if ($tls !== null) {
            array_push($lines, "tls-port {$this->tlsPort}", 'tls-auth-clients optional', "tls-ca-cert-file {$tls->ca}");
            array_push($lines, "tls-cert-file {$tls->cert}", "tls-key-file {$tls->key}");
        }
        file_put_contents("{$this->dir}/redis.conf", implode("\n", [...$lines, ...$config]) . "\n");
        $this->start();
    }

    /** See redis_dsn() for the first two arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0, ?int $database = null): string
    {
        $login = $this->password === null ? '' : ':' . rawurlencode($this->password) . '@';

        return redis_dsn("redis://{$login}{$this->address()}" . ($database === null ? '' : "/{$database}"), $options, $grace);
    }

    public function address(): string
    {
        return "127.0.0.1:{$this->port}";
    }

    /** Runs one command on a new connection. An error reply throws. */
    public function command(string|int|float ...$words): mixed
    {
        $client = new RedisClient($this->port);
        if ($this->password !== null) {
            $client->command('AUTH', $this->password);
        }

        return $client->command(...$words);
    }

    /** Returns once this replica has its master's data and confirms its writes. */
    public function awaitReplicaOf(self $master): void
    {
        until('the replica is in sync', fn(): bool => str_contains((string) $this->command('INFO', 'replication'), 'master_link_status:up')
            && preg_match("/port={$this->port},state=online,offset=[1-9]/", self::replication($master)) === 1);
    }

    protected function commandLine(): array
    {
        $sentinel = preg_grep('/^sentinel /', $this->config) === [] ? [] : ['--sentinel'];

        return ['redis-server', "{$this->dir}/redis.conf", ...$sentinel];
    }

    /** Publishing moves the offset, so that an acknowledgement can be told from none. */
    private static function replication(self $master): string
    {
        $master->command('PUBLISH', 'sync', '');

        return (string) $master->command('INFO', 'replication');
    }
}
