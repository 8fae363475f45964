<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A PgBouncer in front of one PostgreSQL. */
final class PgBouncer extends Server
{
    /**
     * @param 'session'|'transaction'|'statement' $mode
     * @param array<string, string|int|float> $settings For pgbouncer.ini.
     */
    public function __construct(
        private PostgreSql $server,
        private readonly string $mode,
        private readonly array $settings = [],
    ) {
        parent::__construct();
        file_put_contents("{$this->dir}/users", '"' . PostgreSql::USER . '" "' . PostgreSql::PASSWORD . "\"\n");
        $this->configure();
        $this->start();
    }

    public function dsn(): string
    {
        return $this->server->dsn($this->port);
    }

    /** Sends later transactions to another server, while its clients stay connected. */
    public function switchTo(PostgreSql $server): void
    {
        $this->server = $server;
        $this->configure();
        $this->process->signal(SIGHUP);
        until('PgBouncer reloads', fn(): bool => str_contains($this->log(), 'got SIGHUP'));
    }

    protected function commandLine(): array
    {
        return [...PostgreSql::unprivileged(), which('pgbouncer') ?? 'pgbouncer', "{$this->dir}/pgbouncer.ini"];
    }

    private function configure(): void
    {
        $settings = $this->settings + [
            'pool_mode' => $this->mode,
            'listen_addr' => '127.0.0.1',
            'listen_port' => $this->port,
            'unix_socket_dir' => '',
            'auth_type' => 'scram-sha-256',
            'auth_file' => "{$this->dir}/users",
        ];
        $lines = ['[databases]', PostgreSql::DATABASE . " = host=127.0.0.1 port={$this->server->port}", '[pgbouncer]'];
        foreach ($settings as $name => $value) {
            $lines[] = "{$name} = {$value}";
        }
        file_put_contents("{$this->dir}/pgbouncer.ini", implode("\n", $lines) . "\n");
        array_map(fn(string $file): bool => chmod("{$this->dir}/{$file}", 0o644), ['pgbouncer.ini', 'users']);
    }
}
