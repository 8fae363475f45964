<?php

declare(strict_types=1);

namespace SLock\Testing;

/** The process behind a Proxy. A socket is known by its resource id, and a tunnel by its client's. */
final class Relay
{
    /** How many writes are remembered for Proxy::pipelines(). */
    private const LOG_SIZE = 20_000;

    /** @var array<int, resource> Those that may still have something to read. */
    private array $sockets = [];

    /** @var array<int, int> The tunnel of each of those sockets. */
    private array $routes = [];

    /** @var array<int, Tunnel> */
    private array $tunnels = [];

    /** @var array<int, true> The tunnels that have something to deliver. */
    private array $busy = [];

    /** @var array<int, string> By tunnel, the start of a reply that is being searched for pushes. */
    private array $partial = [];

    /** @var list<array{int, string}> Each read from a client, with its tunnel. */
    private array $log = [];

    private ?Mishap $mishap = null;
    private string $pattern = '//';
    private int $times = 0;
    private int $struck = 0;
    private bool $cut = false;

    public function __construct(int $port, private readonly int $serverPort, private readonly float $delay)
    {
        stream_context_set_default(['socket' => ['tcp_nodelay' => true, 'backlog' => 1024]]);
        $this->sockets[0] = stream_socket_server("tcp://127.0.0.1:{$port}") ?: throw new \RuntimeException("Port {$port} is taken.");
        $this->sockets[-1] = STDIN;
    }

    public function serve(): never
    {
        // The kernel would otherwise add up to 50 µs to each delay.
        @file_put_contents('/proc/self/timerslack_ns', '1');
        say('listening');
        while (true) {
            $wait = min(1.0, max(0.0, $this->flush() - now()));
            [$ready, $none] = [$this->sockets, null];
            stream_select($ready, $none, $none, 0, (int) ceil($wait * 1e6));
            // Orders come last, so that they never apply to what a client sent before them.
            krsort($ready);
            /** @var array<int, resource> $ready */
            foreach ($ready as $id => $socket) {
                match ($id) {
                    -1 => $this->obey(),
                    0 => $this->accept($socket),
                    default => $this->receive($id, (string) @fread($socket, 65_536)),
                };
            }
        }
    }

    /** @param resource $listener */
    private function accept(mixed $listener): void
    {
        $client = @stream_socket_accept($listener);
        $server = connect($this->serverPort);
        if ($client === false || $server === null) {
            return;
        }
        $tunnel = get_resource_id($client);
        $this->tunnels[$tunnel] = new Tunnel($client, $server, $this->delay);
        foreach ([$client, $server] as $socket) {
            stream_set_blocking($socket, false);
            stream_set_read_buffer($socket, 0);
            $this->sockets[get_resource_id($socket)] = $socket;
            $this->routes[get_resource_id($socket)] = $tunnel;
        }
        if ($this->cut) {
            $this->tunnels[$tunnel]->cut();
        }
    }

    private function receive(int $socket, string $bytes): void
    {
        $id = $this->routes[$socket];
        $tunnel = $this->tunnels[$id];
        $this->busy[$id] = true;
        if ($bytes === '') {
            unset($this->sockets[$socket], $this->routes[$socket]);
            $socket === $id ? $tunnel->clientLeft() : $tunnel->serverLeft();
        } elseif ($socket === $id) {
            if (count($this->log) < self::LOG_SIZE) {
                $this->log[] = [$id, $bytes];
            }
            $this->request($tunnel, $bytes);
        } else {
            $tunnel->reply($this->mishap === Mishap::LosePush || isset($this->partial[$id]) ? $this->losePushes($id, $bytes) : $bytes);
        }
    }

    private function request(Tunnel $tunnel, string $bytes): void
    {
        $match = $this->mishap === Mishap::LosePush ? null : $this->strike($bytes);
        if ($match === null) {
            $tunnel->request($bytes);

            return;
        }
        $struck = Resp::split(substr($bytes, 0, $match))[1] . substr($bytes, $match);
        $tunnel->request(substr($bytes, 0, -strlen($struck)));
        $tunnel->request($struck, $this->mishap);
    }

    private function losePushes(int $tunnel, string $bytes): string
    {
        [$values, $this->partial[$tunnel]] = Resp::split(($this->partial[$tunnel] ?? '') . $bytes);

        return implode('', array_filter($values, fn(string $value): bool => $value[0] !== '>' || $this->mishap !== Mishap::LosePush || $this->strike($value) === null));
    }

    /** The offset at which the mishap strikes these bytes; null if it does not. */
    private function strike(string $bytes): ?int
    {
        $match = [];
        if ($this->struck >= $this->times || preg_match($this->pattern, $bytes, $match, PREG_OFFSET_CAPTURE) !== 1) {
            return null;
        }
        $this->struck++;

        return (int) $match[0][1];
    }

    /** Delivers what is due, and returns when to call again. */
    private function flush(): float
    {
        $next = INF;
        foreach ($this->busy as $id => $_) {
            $due = $this->tunnels[$id]->flush();
            $next = min($next, $due);
            if ($this->tunnels[$id]->isOver()) {
                unset($this->tunnels[$id], $this->sockets[$id], $this->routes[$id], $this->partial[$id], $this->busy[$id]);
            } elseif ($due === INF) {
                unset($this->busy[$id]);
            }
        }

        return $next;
    }

    private function obey(): void
    {
        /** @var array{string, string, string, int} $words */
        $words = (array) json_decode(hear() ?? exit()) + ['', '', '//', 0];
        [$order, $mishap, $pattern, $times] = $words;
        $answer = $order === 'pipelines' ? $this->pipelines() : $this->struck;
        if (in_array($order, ['inflict', 'cut', 'mend'], true)) {
            [$this->mishap, $this->pattern, $this->times, $this->struck] = [Mishap::tryFrom($mishap), $pattern, $times, 0];
        }
        if (in_array($order, ['cut', 'mend'], true)) {
            $this->cut = $order === 'cut';
            foreach ($this->tunnels as $id => $tunnel) {
                $this->cut ? $tunnel->cut() : $tunnel->resume();
                $this->busy[$id] = true;
            }
            $this->flush();
        }
        say(json_encode($answer, JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE));
    }

    /** @return list<list<string>> A read that ends inside a command is joined with the next one from that client. */
    private function pipelines(): array
    {
        [$pipelines, $begun] = [[], []];
        foreach (array_splice($this->log, 0) as [$tunnel, $bytes]) {
            $begun[$tunnel] = ($begun[$tunnel] ?? '') . $bytes;
            [$commands, $rest] = Resp::split($begun[$tunnel]);
            if ($rest === '') {
                $pipelines[] = array_map(Resp::name(...), $commands);
                unset($begun[$tunnel]);
            }
        }

        return $pipelines;
    }
}
