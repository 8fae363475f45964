<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Another server that speaks Redis's protocol, played by a Dialect in front of real ones, which keep the data. */
final class StandIn extends Child
{
    public readonly int $port;

    /** @var non-empty-list<RedisServer> */
    public readonly array $shards;

    /**
     * @param class-string<Dialect> $dialect
     * @param list<string> $config Lines of redis.conf for every shard.
     */
    public function __construct(private readonly string $dialect, array $config = [])
    {
        $this->port = free_port();
        $this->shards = array_map(static fn(): RedisServer => new RedisServer($config), range(1, $dialect::SHARDS));
        $code = self::class . '::serve($argv[1], (int) $argv[2], $argv[3], array_map(intval(...), array_slice($argv, 4)));';
        parent::__construct($code, [$dialect, $this->port, Scratch::dir(), ...array_column($this->shards, 'port')], lean: true);
        $this->expect('listening');
    }

    /** See redis_dsn() for the arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0): string
    {
        return redis_dsn("redis://127.0.0.1:{$this->port}", $options, $grace);
    }

    public function shardOf(string $key): RedisServer
    {
        return $this->shards[$this->dialect::shardOf($key)];
    }

    /**
     * The stand-in's own side. Each connection gets a process.
     *
     * @param class-string<Dialect> $dialect
     * @param list<int> $shardPorts
     */
    public static function serve(string $dialect, int $port, string $dir, array $shardPorts): never
    {
        stream_context_set_default(['socket' => ['tcp_nodelay' => true]]);
        ini_set('default_socket_timeout', '-1');
        pcntl_signal(SIGCHLD, SIG_IGN);
        $listener = stream_socket_server("tcp://127.0.0.1:{$port}") ?: throw new \RuntimeException("Port {$port} is taken.");
        say('listening');
        while (true) {
            $client = @stream_socket_accept($listener, -1);
            if ($client !== false && pcntl_fork() === 0) {
                (new $dialect(new RespStream($client, $client), $shardPorts, $dir))->serve();
                exit();
            }
            $client = null;
        }
    }
}
