<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * Stands in for the SQL proxies and servers that Debian lacks, in front of a real server.
 *
 * Each client logs in to a session of its own, which outlives it and is never reset, as in ProxySQL without query digests,
 * in pgcat, and in Odyssey without `pool_discard`. Like the last two, it gives PostgreSQL's clients a pid of its own, and
 * rolls back when one leaves.
 */
final class SqlProxy extends Child
{
    private readonly int $port;

    public function __construct(private readonly MariaDb|PostgreSql $server)
    {
        $this->port = free_port();
        $code = '(new SLock\Testing\SqlRelay((int) $argv[1], (int) $argv[2], (bool) $argv[3]))->serve();';
        parent::__construct($code, [$this->port, $server->port, (int) ($server instanceof MariaDb)]);
        $this->expect('listening');
    }

    public function dsn(): string
    {
        return str_replace(":{$this->server->port}/", ":{$this->port}/", $this->server->dsn());
    }

    /** Sends all later queries, of any client, to the session that was opened at this position, counting from 0. */
    public function lend(int $session): void
    {
        $this->tell('lend', $session);
    }

    /** Changes later queries as preg_replace() does. */
    public function rewrite(string $pattern, string $replacement): void
    {
        $this->tell('rewrite', $pattern, $replacement);
    }

    private function tell(string|int ...$words): void
    {
        $this->send(json_encode($words, JSON_THROW_ON_ERROR));
        $this->expect('done');
    }
}
