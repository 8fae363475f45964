<?php

declare(strict_types=1);

namespace SLock\Testing;

/** Kvrocks. It accepts HELLO 3 but sends messages as plain arrays, keeps PUBSUB from scripts, and says less in INFO. */
final class KvrocksDialect extends Dialect
{
    protected function answer(string $command, array $words): string
    {
        return match (true) {
            $command === 'INFO' => $this->infoWithout('run_id|evicted_keys|maxmemory\w*|used_memory|master_replid2?|second_repl_offset', $words),
            $command === 'CLIENT' && strtoupper($words[1]) === 'INFO' => RespStream::bulk((string) preg_replace('/ laddr=\S+/', '', RespStream::text($this->pass($words)))),
            default => $this->pass($words),
        };
    }

    protected function message(string $push): string
    {
        return '*' . substr($push, 1);
    }

    /** Only scripts send PUBSUB. */
    protected function open(int $shard): RespStream
    {
        $upstream = parent::open($shard);
        $upstream->write(RespStream::encode(['ACL', 'SETUSER', 'default', '-pubsub']));
        $upstream->read();

        return $upstream;
    }
}
