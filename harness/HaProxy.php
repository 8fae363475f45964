<?php

declare(strict_types=1);

namespace SLock\Testing;

/** haproxy, which passes each new connection to one Redis server, and leaves open connections where they are. */
final class HaProxy extends Server
{
    /**
     * @param non-empty-list<RedisServer> $servers It leads to the first until turnTo().
     * @param float $idle Seconds after which it closes a connection that carries nothing.
     */
    public function __construct(private readonly array $servers, float $idle = 60.0)
    {
        parent::__construct();
        $timeout = (int) ($idle * 1000);
        $lines = ['global', 'nbthread 1', 'maxconn 400', "stats socket {$this->dir}/admin.sock level admin"];
        array_push($lines, 'listen redis', 'mode tcp', "bind 127.0.0.1:{$this->port}", 'retries 0');
        array_push($lines, 'timeout connect 1s', "timeout client {$timeout}ms", "timeout server {$timeout}ms");
        foreach ($servers as $number => $server) {
            $lines[] = "server s{$server->port} {$server->address()}" . ($number === 0 ? '' : ' disabled');
        }
        file_put_contents("{$this->dir}/haproxy.cfg", implode("\n", $lines) . "\n");
        $this->start();
    }

    /** See redis_dsn() for the arguments. */
    public function dsn(string $options = '', ?float $grace = 0.0): string
    {
        return redis_dsn("redis://127.0.0.1:{$this->port}", $options, $grace);
    }

    /** Does what its health checks would do after a failover. */
    public function turnTo(RedisServer $master): void
    {
        $orders = array_map(static fn(RedisServer $server): string => "disable server redis/s{$server->port}", $this->servers);
        $admin = stream_socket_client("unix://{$this->dir}/admin.sock") ?: throw new \RuntimeException('haproxy takes no orders.');
        fwrite($admin, implode(';', [...$orders, "enable server redis/s{$master->port}"]) . "\n");
        same('', trim((string) stream_get_contents($admin)), "haproxy's answer");
    }

    protected function commandLine(): array
    {
        return [(string) which('haproxy'), '-db', '-f', "{$this->dir}/haproxy.cfg"];
    }
}
