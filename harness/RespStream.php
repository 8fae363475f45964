<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Reads and writes whole values in Redis's protocol, and blocks while it does. */
final class RespStream
{
    /** @var list<string> */
    private array $values = [];

    private string $partial = '';

    /**
     * @param resource $input
     * @param resource $output
     */
    public function __construct(
        public readonly mixed $input,
        private readonly mixed $output,
    ) {
        stream_set_read_buffer($input, 0);
    }

    /** @param list<string|int> $words */
    public static function encode(array $words): string
    {
        return '*' . count($words) . "\r\n" . implode('', array_map(self::bulk(...), $words));
    }

    public static function bulk(string|int $text): string
    {
        return '$' . strlen((string) $text) . "\r\n{$text}\r\n";
    }

    /** @return list<string> The strings in an array of strings. */
    public static function words(string $array): array
    {
        return array_map(self::text(...), Resp::split(explode("\r\n", $array, 2)[1])[0]);
    }

    /** What a bulk or verbatim string holds. */
    public static function text(string $string): string
    {
        return substr(explode("\r\n", $string, 2)[1], $string[0] === '=' ? 4 : 0, -2);
    }

    public function hasValue(): bool
    {
        return $this->values !== [];
    }

    public function read(): string
    {
        while ($this->values === []) {
            $bytes = (string) @fread($this->input, 65_536);
            if ($bytes === '') {
                throw new \UnderflowException('The connection has ended.');
            }
            [$this->values, $this->partial] = Resp::split($this->partial . $bytes);
        }

        return array_shift($this->values);
    }

    public function write(string $bytes): void
    {
        @fwrite($this->output, $bytes);
    }
}
