<?php

declare(strict_types=1);

namespace SLock\Testing;

/** A Pgpool-II that sends every read to the standby. Both servers must trust the user. */
final class Pgpool extends Server
{
    /**
     * @param array<string, string|int> $settings For pgpool.conf.
     * @param bool $primaryLast Pgpool-II gives a client the pid of its session on the last server in its list.
     */
    public function __construct(private readonly PostgreSql $primary, PostgreSql $standby, array $settings = [], bool $primaryLast = false)
    {
        parent::__construct();
        $settings += [
            'backend_clustering_mode' => 'streaming_replication',
            'listen_addresses' => '127.0.0.1',
            'port' => $this->port,
            'pcp_listen_addresses' => '127.0.0.1',
            'pcp_port' => free_port(),
            'pid_file_name' => "{$this->dir}/pgpool.pid",
            'pool_passwd' => '',
            'sr_check_user' => PostgreSql::USER,
            'sr_check_database' => PostgreSql::DATABASE,
            'num_init_children' => 8,
            'load_balance_mode' => 'on',
            ...array_fill_keys(['socket_dir', 'unix_socket_directories', 'pcp_socket_dir', 'wd_ipc_socket_dir', 'logdir'], $this->dir),
        ];
        foreach ($primaryLast ? [$standby, $primary] : [$primary, $standby] as $number => $server) {
            $settings += ["backend_hostname{$number}" => '127.0.0.1', "backend_port{$number}" => $server->port, "backend_weight{$number}" => (int) ($server === $standby)];
        }
        $lines = array_map(static fn(string $name): string => "{$name} = '{$settings[$name]}'\n", array_keys($settings));
        file_put_contents("{$this->dir}/pgpool.conf", $lines);
        touch("{$this->dir}/pcp.conf");
        $this->start();
    }

    public function dsn(): string
    {
        return $this->primary->dsn($this->port);
    }

    /** SIGKILL would leave its System V memory behind, so it runs as PostgreSql does. */
    protected function commandLine(): array
    {
        return [
            ...['sh', '-c', 'setsid "$@"; exit', 'sh', 'setpriv', '--pdeathsig=INT', which('pgpool') ?? 'pgpool'],
            ...['--dont-detach', "--config-file={$this->dir}/pgpool.conf", "--pcp-file={$this->dir}/pcp.conf"],
        ];
    }

    protected function answers(): bool
    {
        return str_contains($this->log(), 'successfully started');
    }
}
