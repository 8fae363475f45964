<?php

declare(strict_types=1);

namespace SLock\Testing;

/**
 * A PostgreSQL with one database, and a user who has a password and no privileges. Its data survives restart().
 *
 * If POSTGRES names the postgres program of another installation, that runs instead of Debian's.
 */
final class PostgreSql extends Server
{
    public const USER = 'slock';
    public const PASSWORD = 'test-password';
    public const DATABASE = 'slock';

    /**
     * @param array<string, string|int> $settings For postgresql.conf, such as ['statement_timeout' => 50].
     * @param list<string> $access The lines of pg_hba.conf for all but the superuser.
     * @param ?self $primary Makes this a standby of that server.
     */
    public function __construct(
        private readonly array $settings = [],
        array $access = ['host all all 127.0.0.1/32 scram-sha-256', 'local all all scram-sha-256'],
        ?self $primary = null,
    ) {
        parent::__construct();
        $make = $primary === null
            ? [self::program('initdb'), '--encoding=UTF8', '--locale=C', '--wal-segsize=1']
            : [self::program('pg_basebackup'), "--host={$primary->dir}", "--port={$primary->port}", '--write-recovery-conf', '--checkpoint=fast'];
        Process::run([...self::unprivileged(), ...$make, '--username=postgres', '--no-sync', "--pgdata={$this->dir}/data"], 120.0);
        file_put_contents("{$this->dir}/data/pg_hba.conf", implode("\n", ['local all,replication postgres trust', ...$access]) . "\n");
        $this->start();
        if ($primary === null) {
            $this->psql('postgres', ['CREATE USER ' . self::USER . " PASSWORD '" . self::PASSWORD . "'", 'CREATE DATABASE ' . self::DATABASE]);
        }
    }

    /** @return list<string> Put before PostgreSQL's servers and PgBouncer, which refuse to run as root. */
    public static function unprivileged(): array
    {
        return posix_geteuid() === 0 ? [...Process::asUser('nobody'), 'env', '--chdir=/'] : [];
    }

    /** @param ?int $port Of a proxy in front of it. */
    public function dsn(?int $port = null): string
    {
        return 'postgresql://' . self::USER . ':' . self::PASSWORD . '@127.0.0.1:' . ($port ?? $this->port) . '/' . self::DATABASE;
    }

    public function pdoDsn(): string
    {
        return "pgsql:host=127.0.0.1;port={$this->port};dbname=" . self::DATABASE . ';user=' . self::USER . ';password=' . self::PASSWORD;
    }

    /** Runs SQL as the superuser on a new connection. Returns the rows as lines, with "|" between values. */
    public function query(string $sql): string
    {
        return $this->psql(self::DATABASE, [$sql]);
    }

    /** A session that stays open: send() it statements and read() their rows. */
    public function session(): Process
    {
        return new Process($this->client(self::DATABASE));
    }

    /** Returns once exactly this many sessions wait for an advisory lock. */
    public function awaitWaiters(int $count): void
    {
        until("{$count} wait", fn(): bool => (int) $this->query("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND NOT granted") === $count);
    }

    /** Ends all of the user's sessions. */
    public function disconnect(): void
    {
        $this->query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '" . self::USER . "'");
    }

    /** Ends it without a checkpoint or a goodbye, as a crash would. */
    public function stop(): void
    {
        parent::stop();
        until('PostgreSQL has ended', fn(): bool => glob("{$this->dir}/data/postmaster.pid") === []);
    }

    public function freeze(): void
    {
        register_shutdown_function($this->thaw(...));
        $this->signalAll(SIGSTOP);
    }

    public function thaw(): void
    {
        $this->signalAll(SIGCONT);
    }

    /**
     * SIGKILL would leave its System V memory behind. So it runs outside the process group that the harness kills, under
     * a shell whose death sends it SIGQUIT.
     */
    protected function commandLine(): array
    {
        $settings = $this->settings + [
            'listen_addresses' => '127.0.0.1',
            'port' => $this->port,
            'unix_socket_directories' => $this->dir,
            'dynamic_shared_memory_type' => 'mmap',
            'shared_buffers' => '16MB',
            'fsync' => 'off',
            'max_connections' => 300,
            'max_locks_per_transaction' => 400,
        ];
        $options = array_map(static fn(string $name): string => "--{$name}={$settings[$name]}", array_keys($settings));

        return [
            ...['sh', '-c', 'setsid "$@"; exit', 'sh', ...self::unprivileged(), 'setpriv', '--pdeathsig=QUIT'],
            ...[self::program('postgres'), '-D', "{$this->dir}/data", ...$options],
        ];
    }

    /** The port opens before the server is ready. The last line of this file tells. */
    protected function answers(): bool
    {
        return preg_match('/^(ready|standby) *$/m', $this->pidFile()) === 1;
    }

    private function pidFile(): string
    {
        return (string) quietly(fn(): string|false => file_get_contents("{$this->dir}/data/postmaster.pid"));
    }

    private function signalAll(int $signal): void
    {
        $pid = (int) $this->pidFile();
        if ($pid > 0 && posix_kill($pid, $signal)) {
            $children = explode("\n", trim(Process::run(['pgrep', "--parent={$pid}"])));
            array_map(static fn(string $child): bool => posix_kill((int) $child, $signal), $children);
        }
    }

    private static function program(string $name): string
    {
        $server = realpath(env('POSTGRES') ?? which('postgres') ?? 'postgres');

        return $server === false ? throw new \RuntimeException('There is no PostgreSQL: install it, or correct POSTGRES.') : dirname($server) . "/{$name}";
    }

    /** @param list<string> $statements */
    private function psql(string $database, array $statements): string
    {
        $commands = array_map(static fn(string $sql): string => "--command={$sql}", $statements);

        return rtrim(Process::run([...$this->client($database), '--set=ON_ERROR_STOP=1', ...$commands]), "\n");
    }

    /** @return list<string> */
    private function client(string $database): array
    {
        return [self::program('psql'), '--no-psqlrc', '--quiet', '--no-align', '--tuples-only', "--host={$this->dir}", "--port={$this->port}", $database, 'postgres'];
    }
}
