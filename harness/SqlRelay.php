<?php

declare(strict_types=1);

namespace SLock\Testing;

/** The process behind an SqlProxy. It takes each read from a client for one whole message. */
final class SqlRelay
{
    private const COM_QUIT = "\1\0\0\0\1";

    /** @var array<int, resource> By the position of the session that each logged in to. */
    private array $clients = [];

    /** @var list<resource> */
    private array $sessions = [];

    /** @var array<int, int> For each session, the client that used it last. */
    private array $borrowers = [];

    private ?int $lent = null;

    /** @var array<string, string> Replacements by pattern. */
    private array $rewrites = [];

    public function __construct(
        private readonly int $port,
        private readonly int $serverPort,
        private readonly bool $isMySql,
    ) {}

    public function serve(): void
    {
        $listener = stream_socket_server("tcp://127.0.0.1:{$this->port}") ?: throw new \RuntimeException('The port is taken.');
        say('listening');
        while (!feof(STDIN)) {
            [$ready, $none] = [[STDIN, $listener, ...$this->clients, ...array_filter($this->sessions, is_resource(...))], null];
            stream_select($ready, $none, $none, null);
            // One at a time, since serving a client may read from a session.
            $stream = array_values($ready)[0];
            $client = array_search($stream, $this->clients, true);
            match (true) {
                $stream === STDIN => $this->obey(),
                $stream === $listener => $this->accept($listener),
                $client !== false => $this->request($client),
                default => $this->reply((int) array_search($stream, $this->sessions, true)),
            };
        }
    }

    private function obey(): void
    {
        /** @var array{0?: string, 1?: string|int, 2?: string} $words */
        $words = json_decode(hear() ?? '[]', flags: JSON_THROW_ON_ERROR);
        match ($words[0] ?? null) {
            'lend' => $this->lent = (int) ($words[1] ?? 0),
            'rewrite' => $this->rewrites[(string) ($words[1] ?? '')] = $words[2] ?? '',
            default => null,
        };
        say('done');
    }

    /** @param resource $listener */
    private function accept(mixed $listener): void
    {
        $position = count($this->sessions);
        $this->clients[$position] = stream_socket_accept($listener) ?: throw new \RuntimeException('Cannot accept.');
        $this->sessions[] = connect($this->serverPort) ?? throw new \RuntimeException('The server is down.');
        $this->borrowers[$position] = $position;
    }

    private function request(int $client): void
    {
        $message = self::read($this->clients[$client]);
        if ($message === '' || ($this->isMySql ? $message === self::COM_QUIT : $message[0] === 'X')) {
            $this->leave($client);

            return;
        }
        $isCommand = $this->isMySql ? $message[3] === "\0" : $message[0] === 'Q';
        $session = $isCommand ? $this->lent ?? $client : $client;
        $this->borrowers[$session] = $client;
        fwrite($this->sessions[$session], $isCommand ? $this->rewritten($message) : $message);
    }

    private function rewritten(string $message): string
    {
        // In both protocols the text starts at the sixth byte.
        $text = (string) preg_replace(array_keys($this->rewrites), $this->rewrites, substr($message, 5));

        return $this->isMySql ? pack('V', strlen($text) + 1) . $message[4] . $text : self::query($text);
    }

    private function reply(int $session): void
    {
        $bytes = self::read($this->sessions[$session]);
        $client = $this->clients[$this->borrowers[$session]] ?? null;
        if ($bytes === '') {
            fclose($this->sessions[$session]);
        } elseif ($client !== null) {
            $bytes = $this->isMySql ? $bytes : (string) preg_replace('/K\x00\x00\x00\x0c\K..../s', "\x7f\0\0\0", $bytes);
            quietly(static fn(): int|false => fwrite($client, $bytes));
        }
    }

    private function leave(int $client): void
    {
        fclose($this->clients[$client]);
        unset($this->clients[$client]);
        foreach ($this->isMySql ? [] : array_keys($this->borrowers, $client, true) as $session) {
            if (is_resource($this->sessions[$session])) {
                fwrite($this->sessions[$session], self::query("ROLLBACK\0"));
                self::read($this->sessions[$session]);
            }
        }
    }

    private static function query(string $text): string
    {
        return 'Q' . pack('N', strlen($text) + 4) . $text;
    }

    /** @param resource $stream */
    private static function read(mixed $stream): string
    {
        return (string) quietly(static fn(): string|false => stream_socket_recvfrom($stream, 1 << 16));
    }
}
