<?php

declare(strict_types=1);

namespace SLock\Testing;

/** The process behind a Proxy. */
final class Relay
{
    /** @var array<int, Tunnel> */
    private array $tunnels = [];

    /** @var list<string> */
    private array $requests = [];

    private ?Mishap $mishap = null;
    private string $pattern = '//';
    private int $times = 0;
    private int $struck = 0;

    public function __construct(
        private readonly int $port,
        private readonly int $redisPort,
        private readonly float $delay,
    ) {}

    public function serve(): void
    {
        stream_context_set_default(['socket' => ['tcp_nodelay' => true, 'backlog' => 1024]]);
        $listener = stream_socket_server("tcp://127.0.0.1:{$this->port}");
        say('listening');
        while (true) {
            $ready = [STDIN, $listener, ...array_merge(...array_map(static fn(Tunnel $tunnel): array => $tunnel->sockets(), $this->tunnels))];
            $none = null;
            stream_select($ready, $none, $none, $this->delay > 0 ? 0 : null, $this->delay > 0 ? 1000 : null);
            $this->tunnels = array_filter($this->tunnels, fn(Tunnel $tunnel): bool => $tunnel->pump($ready, $this->judge(...)));
            if (in_array($listener, $ready, true)) {
                $this->accept($listener);
            }
            if (in_array(STDIN, $ready, true)) {
                say(json_encode($this->obey(...json_decode(hear() ?? exit()))));
            }
        }
    }

    /** @param resource $listener */
    private function accept(mixed $listener): void
    {
        $client = stream_socket_accept($listener);
        $redis = connect($this->redisPort);
        if ($redis !== null) {
            $this->tunnels[] = new Tunnel($client, $redis, $this->delay);
        }
    }

    private function judge(string $request): ?Mishap
    {
        $this->requests[] = strtoupper(explode("\r\n", $request, 4)[2] ?? '');
        if ($this->struck >= $this->times || preg_match($this->pattern, $request) !== 1) {
            return null;
        }
        $this->struck++;

        return $this->mishap;
    }

    private function obey(string $order, string $mishap = '', string $pattern = '//', int $times = 0): mixed
    {
        if ($order === 'requests') {
            return array_splice($this->requests, 0);
        }
        $struck = $this->struck;
        [$this->mishap, $this->pattern, $this->times, $this->struck] = [Mishap::tryFrom($mishap), $pattern, $times, 0];
        if ($order === 'mend') {
            array_map(static fn(Tunnel $tunnel) => $tunnel->resume(), $this->tunnels);
        }

        return $struck;
    }
}
