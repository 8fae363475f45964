<?php

declare(strict_types=1);

namespace SLock\Testing;

/** One GET request to FPM, whose body can be read while it runs. */
final class FastCgiRequest
{
    private const BEGIN = 1;
    private const END = 3;
    private const PARAMS = 4;
    private const STDIN = 5;
    private const STDOUT = 6;
    private const STDERR = 7;
    private const RESPONDER = 1;

    /** @var resource */
    private readonly mixed $socket;

    /** What PHP has logged so far. */
    public string $errors = '';

    /** Null until they have all arrived. */
    public ?string $headers = null;

    private string $unread = '';
    private bool $ended = false;

    /** @param array<string, mixed> $query */
    public function __construct(int $port, string $script, array $query = [])
    {
        $this->socket = connect($port) ?? throw new \RuntimeException("No FPM on port {$port}.");
        stream_set_timeout($this->socket, (int) PATIENCE);
        $params = '';
        $paths = ['SCRIPT_FILENAME' => $script, 'DOCUMENT_ROOT' => dirname($script)];
        foreach (['REQUEST_METHOD' => 'GET', ...$paths, 'QUERY_STRING' => http_build_query($query)] as $name => $value) {
            $params .= pack('NN', strlen($name) | (1 << 31), strlen($value) | (1 << 31)) . $name . $value;
        }
        fwrite($this->socket, implode('', [
            self::record(self::BEGIN, pack('nx6', self::RESPONDER)),
            self::record(self::PARAMS, $params),
            self::record(self::PARAMS, ''),
            self::record(self::STDIN, ''),
        ]));
        // Otherwise the worker waits for this end to close before it takes another request.
        stream_socket_shutdown($this->socket, STREAM_SHUT_WR);
    }

    /**
     * Waits up to that many seconds until some of these have begun to answer, and returns those under their keys.
     *
     * @param array<int, self> $requests
     * @return array<int, self>
     */
    public static function answered(array $requests, int $timeout): array
    {
        [$ready, $none] = [array_map(static fn(self $request): mixed => $request->socket, $requests), null];

        return stream_select($ready, $none, $none, $timeout, 0) ? array_intersect_key($requests, $ready) : [];
    }

    /** The next line of the body. */
    public function read(): string
    {
        while ($this->headers === null || !str_contains($this->unread, "\n")) {
            if (!$this->receive()) {
                throw new \RuntimeException("The request ended early: {$this->unread}{$this->errors}");
            }
        }
        [$line, $this->unread] = explode("\n", $this->unread, 2);

        return $line;
    }

    /** Waits until the request ends or its worker dies, and returns the rest of the body. */
    public function finish(): string
    {
        do {
            $more = $this->receive();
        } while ($more);

        return $this->unread;
    }

    private function receive(): bool
    {
        $header = $this->ended ? '' : $this->bytes(8);
        if (strlen($header) < 8) {
            return false;
        }
        /** @var array{type: int, length: int, padding: int} $record */
        $record = unpack('x/Ctype/x2/nlength/Cpadding', $header);
        $content = substr($this->bytes($record['length'] + $record['padding']), 0, $record['length']);
        $this->ended = $record['type'] === self::END;
        $this->errors .= $record['type'] === self::STDERR ? $content : '';
        $this->unread .= $record['type'] === self::STDOUT ? $content : '';
        if ($this->headers === null && str_contains($this->unread, "\r\n\r\n")) {
            [$this->headers, $this->unread] = explode("\r\n\r\n", $this->unread, 2);
        }

        return true;
    }

    private function bytes(int $length): string
    {
        $bytes = (string) stream_get_contents($this->socket, $length);
        if (stream_get_meta_data($this->socket)['timed_out']) {
            throw new \RuntimeException("FPM stayed silent. So far: {$this->unread}");
        }

        return $bytes;
    }

    private static function record(int $type, string $content): string
    {
        return pack('CCnnxx', 1, $type, 1, strlen($content)) . $content;
    }
}
