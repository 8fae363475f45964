<?php

declare(strict_types=1);

namespace SLock\Torture\Money;

use SLock\Testing\MariaDb;
use SLock\Testing\PgBouncer;
use SLock\Testing\PostgreSql;
use SLock\Testing\Scratch;

/** The database, with its accounts and its ledger. */
final class Bank
{
    public const DATABASES = ['sqlite', 'mysql', 'postgresql', 'pgbouncer'];
    public const ACCOUNTS = 6;
    public const OPENING_BALANCE = 100;

    public readonly string $dsn;
    public readonly MariaDb|PostgreSql|null $server;
    private readonly ?PgBouncer $pooler;

    public function __construct(private readonly string $database)
    {
        $server = match ($database) {
            'sqlite' => null,
            'mysql' => new MariaDb(),
            default => new PostgreSql(),
        };
        $this->server = $server;
        if ($server instanceof PostgreSql) {
            $server->query('GRANT ALL ON SCHEMA public TO ' . PostgreSql::USER);
        }
        $this->pooler = $server instanceof PostgreSql && $database === 'pgbouncer' ? new PgBouncer($server, 'transaction', ['server_login_retry' => 0]) : null;
        $this->dsn = $server === null
            ? 'sqlite:' . Scratch::file('bank.sqlite')
            : str_replace("port={$server->port}", 'port=' . ($this->pooler->port ?? $server->port), $server->pdoDsn());
        $db = self::connect($this->dsn);
        $db->exec('CREATE TABLE accounts (id INT PRIMARY KEY, balance INT NOT NULL)');
        $db->exec('CREATE TABLE ledger (id VARCHAR(32) PRIMARY KEY, source INT NOT NULL, target INT NOT NULL, amount INT NOT NULL)');
        foreach (range(0, self::ACCOUNTS - 1) as $account) {
            $db->exec("INSERT INTO accounts VALUES ({$account}, " . self::OPENING_BALANCE . ')');
        }
    }

    public static function connect(string $dsn): \PDO
    {
        return new \PDO($dsn, options: [\PDO::ATTR_EMULATE_PREPARES => true]);
    }

    /** @return list<list<string>> */
    public static function rows(\PDO $db, string $sql): array
    {
        /** @var list<list<int|string>> $rows */
        $rows = ($db->query($sql) ?: throw new \PDOException("Cannot run {$sql}"))->fetchAll(\PDO::FETCH_NUM);

        return array_map(static fn(array $row): array => array_map(strval(...), $row), $rows);
    }

    /** @return non-empty-list<string> The statements of which each teller runs one when it connects, mostly to choose an isolation level. */
    public function sessionSettings(): array
    {
        $levels = ['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE', 'READ UNCOMMITTED'];

        return match ($this->database) {
            'sqlite' => ['PRAGMA synchronous = OFF'],
            'mysql' => array_map(static fn(string $level): string => "SET SESSION TRANSACTION ISOLATION LEVEL {$level}", $levels),
            default => array_map(static fn(string $level): string => "SET SESSION CHARACTERISTICS AS TRANSACTION ISOLATION LEVEL {$level}", $levels),
        };
    }

    public function killConnections(): void
    {
        if ($this->server instanceof MariaDb) {
            $db = self::connect($this->dsn);
            $db->setAttribute(\PDO::ATTR_ERRMODE, \PDO::ERRMODE_SILENT);
            foreach (self::rows($db, 'SELECT id FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID()') as [$id]) {
                $db->exec("KILL {$id}");
            }
        } else {
            $this->server?->disconnect();
        }
    }

    public function close(): void
    {
        $this->pooler?->stop();
        $this->server?->stop();
    }
}
