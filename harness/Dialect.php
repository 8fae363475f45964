<?php

declare(strict_types=1);

namespace SLock\Testing;

/** One client's connection to a StandIn. A subclass says where its server differs from Redis. */
abstract class Dialect
{
    public const SHARDS = 1;

    /** @var array<int, RespStream> By shard. Opened when first needed. */
    private array $upstreams = [];

    /**
     * @param list<int> $ports Of the shards.
     * @param string $dir Shared by all connections.
     */
    final public function __construct(
        private readonly RespStream $client,
        protected readonly array $ports,
        protected readonly string $dir,
    ) {}

    public static function shardOf(string $key): int
    {
        return 0;
    }

    /** Returns when the client leaves, or the only shard does. */
    public function serve(): void
    {
        try {
            while (true) {
                $this->awaitRequest();
                $words = RespStream::words($this->client->read());
                $this->client->write($this->answer(strtoupper($words[0]), $words));
            }
        } catch (\UnderflowException) {
            return;
        }
    }

    /** @param list<string> $words */
    abstract protected function answer(string $command, array $words): string;

    /** A published message, as the client gets it. */
    protected function message(string $push): string
    {
        return $push;
    }

    /** @param list<string|int> $words */
    protected function pass(array $words, int $shard = 0): string
    {
        try {
            $this->upstreams[$shard] ??= $this->open($shard);
            $upstream = $this->upstreams[$shard];
            $upstream->write(RespStream::encode($words));
            while (str_starts_with($reply = $upstream->read(), ">3\r\n\$7\r\nmessage\r\n")) {
                $this->client->write($this->message($reply));
            }

            return $reply;
        } catch (\UnderflowException $ended) {
            unset($this->upstreams[$shard]);

            return static::SHARDS > 1 ? "-upstream failure\r\n" : throw $ended;
        }
    }

    protected function open(int $shard): RespStream
    {
        $socket = connect($this->ports[$shard]) ?? throw new \UnderflowException('The shard is down.');

        return new RespStream($socket, $socket);
    }

    /**
     * The first shard's answer to INFO, without the fields whose names match.
     *
     * @param list<string> $words
     */
    protected function infoWithout(string $fields, array $words): string
    {
        return RespStream::bulk((string) preg_replace("/^({$fields}):.*\n/m", '', RespStream::text($this->pass($words))));
    }

    /**
     * Asks each key's shard, and adds up the answers.
     *
     * @param list<string> $words
     */
    protected function sum(array $words): string
    {
        $count = fn(string $key): int => (int) substr($this->pass([$words[0], $key], static::shardOf($key)), 1);

        return ':' . array_sum(array_map($count, array_slice($words, 1))) . "\r\n";
    }

    /**
     * @param list<string> $words
     * @return list<string>
     */
    protected static function keys(array $words): array
    {
        return match (strtoupper($words[0])) {
            'EVAL', 'EVALSHA' => array_slice($words, 3, (int) $words[2]),
            'DEL', 'EXISTS', 'MGET' => array_slice($words, 1),
            'RENAME' => array_slice($words, 1, 2),
            'CLIENT', 'HELLO', 'INFO', 'PING', 'PUBLISH', 'PUBSUB', 'SCAN', 'SELECT', 'SUBSCRIBE', 'TIME', 'UNSUBSCRIBE' => [],
            default => array_slice($words, 1, 1),
        };
    }

    /** Passes on messages meanwhile. */
    private function awaitRequest(): void
    {
        $upstream = static::SHARDS === 1 ? $this->upstreams[0] ?? null : null;
        while ($upstream !== null && ($upstream->hasValue() || !$this->client->hasValue())) {
            [$ready, $none] = [[$upstream->input, $this->client->input], null];
            if (!$upstream->hasValue() && stream_select($ready, $none, $none, null) > 0 && !in_array($upstream->input, $ready, true)) {
                return;
            }
            $this->client->write($this->message($upstream->read()));
        }
    }
}
