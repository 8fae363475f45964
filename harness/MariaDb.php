<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * A MariaDB with one database and a user who may do anything. Its data survives restart().
 *
 * If MYSQLD names the mysqld of MySQL 8.4 or later, that runs instead.
 */
final class MariaDb extends Server
{
    public const USER = 'slock';
    public const PASSWORD = 'test-password';
    public const DATABASE = 'slock';
    public const GALERA = '/usr/lib/galera/libgalera_smm.so';

    public readonly string $socket;

    /** @param list<string> $options For mariadbd, such as "--wait-timeout=1". */
    public function __construct(private readonly array $options = [])
    {
        parent::__construct();
        $this->socket = "{$this->dir}/mysql.sock";
        $install = self::isMySql()
            ? [(string) env('MYSQLD'), ...$this->storage(), '--initialize-insecure']
            : ['mariadb-install-db', ...$this->storage(), '--skip-test-db', '--auth-root-authentication-method=normal'];
        Process::run($install, 120.0);
        $this->start();
        $user = self::USER . "@'%'";
        $this->query('CREATE DATABASE ' . self::DATABASE . "; CREATE USER {$user} IDENTIFIED BY '" . self::PASSWORD . "'; GRANT ALL ON *.* TO {$user}");
    }

    /** The first node of a Galera cluster. */
    public static function galeraNode(): self
    {
        return new self([
            ...['--wsrep-on=ON', '--wsrep-provider=' . self::GALERA, '--binlog-format=ROW'],
            ...['--wsrep-cluster-address=gcomm://', '--wsrep-node-address=127.0.0.1'],
            '--wsrep-provider-options=gmcast.listen_addr=tcp://127.0.0.1:' . free_port() . ';ist.recv_bind=127.0.0.1;gcache.size=8M',
        ]);
    }

    public static function isMySql(): bool
    {
        return env('MYSQLD') !== null;
    }

    public function dsn(): string
    {
        return 'mysql://' . self::USER . ':' . self::PASSWORD . "@127.0.0.1:{$this->port}/" . self::DATABASE;
    }

    public function pdoDsn(): string
    {
        return "mysql:host=127.0.0.1;port={$this->port};dbname=" . self::DATABASE . ';user=' . self::USER . ';password=' . self::PASSWORD;
    }

    /** Runs SQL as root on a new connection. Returns the rows as tab-separated lines. */
    public function query(string $sql): string
    {
        return rtrim(Process::run([...$this->client(), "--execute={$sql}"]), "\n");
    }

    /** Returns once exactly this many sessions wait in GET_LOCK. */
    public function awaitWaiters(int $count): void
    {
        until("{$count} wait", fn(): bool => (int) $this->query("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE STATE = 'User lock'") === $count);
    }

    /** A session that stays open: send() it statements and read() their rows. */
    public function session(): Process
    {
        return new Process([...$this->client(), '--unbuffered']);
    }

    protected function commandLine(): array
    {
        return [
            env('MYSQLD') ?? which('mariadbd') ?? 'mariadbd',
            ...$this->storage(),
            ...['--bind-address=127.0.0.1', "--port={$this->port}", "--socket={$this->socket}"],
            ...['--skip-name-resolve', '--max-connections=600', ...$this->options],
        ];
    }

    /** The port opens before the server is ready; the greeting comes after. */
    protected function answers(): bool
    {
        $socket = connect($this->port);

        return $socket !== null && (string) quietly(static fn(): string|false => fread($socket, 1)) !== '';
    }

    /** @return list<string> */
    private function client(): array
    {
        return ['mariadb', '--no-defaults', "--socket={$this->socket}", '--user=root', '--batch', '--skip-column-names'];
    }

    /** @return list<string> */
    private function storage(): array
    {
        $user = posix_geteuid() === 0 ? ['--user=root'] : [];
        $own = self::isMySql() ? ['--mysqlx=0', '--skip-log-bin', '--innodb-redo-log-capacity=32M'] : ['--innodb-log-file-size=8M'];

        return ['--no-defaults', "--datadir={$this->dir}/data", "--tmpdir={$this->dir}", ...$own, ...$user];
    }
}
