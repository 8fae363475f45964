--TEST--
On MariaDB or MySQL, transaction() loses no update at any isolation level, however the lock or the request fails
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessProgram('mariadbd');
Skip::unlessExtension('pdo_mysql');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';
require __DIR__ . '/Database.php';

$server = new MariaDb();
$admin = new \PDO($server->pdoDsn());
$waits = fn() => $admin->query("SELECT COUNT(*) FROM information_schema.processlist WHERE state = 'User lock'")->fetchColumn() > 0;
$levels = ['READ UNCOMMITTED', 'READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE'];
$database = new Database($server->pdoDsn(), $waits, array_map(fn($level) => "SET SESSION TRANSACTION ISOLATION LEVEL {$level}", $levels));
$database->keepsEveryPromise();

// The back end's lock on the name is not the transaction's.
same('in', new_lock(dsn: $server->dsn())->transaction('a', $database->db, fn() => 'in', 0));

// It answers SHOW VARIABLES as a server would whose locks don't cover every writer.
foreach (['version' => '8.0.11-TiDB-v7.5.0', 'group_replication_single_primary_mode' => 'OFF', 'ndb_connectstring' => 'manager'] as $name => $value) {
    $cluster = new class($server->pdoDsn()) extends \PDO {
        public string $variables;

        public function query(string $query, ?int $fetchMode = null, mixed ...$rest): \PDOStatement|false
        {
            return parent::query(strtr($query, ['SHOW VARIABLES' => "SELECT * FROM ({$this->variables}) variables", '@@hostname' => "'other'"]));
        }
    };
    $cluster->variables = "SELECT '{$name}' Variable_name, '{$value}' Value";
    throws(\SLock\UnsupportedException::class, fn() => new_lock()->transaction('a', $cluster, fn() => null), $name);
}

// The callback swallows an error that has rolled its transaction back, as a deadlock does.
$admin->exec("CREATE PROCEDURE deadlock() BEGIN ROLLBACK; SIGNAL SQLSTATE '40001'; END");
$swallow = fn($db) => throws(\PDOException::class, fn() => $db->exec('CALL deadlock()'));
throws(\ValueError::class, fn() => new_lock()->transaction('a', $database->db, $swallow), 'committed nothing');

// Rows that were never read keep the connection from rolling back and from releasing.
$fpm = new Fpm(workers: 1);
contains('Allowed memory size', $fpm->run(<<<'PHP'
    $db = new PDO(getenv('DATABASE'), options: [PDO::ATTR_PERSISTENT => true, PDO::MYSQL_ATTR_USE_BUFFERED_QUERY => false]);
    new_lock()->transaction('a', $db, fn() => [$rows = $db->query('SELECT 1 UNION SELECT 2'), str_repeat('x', 1 << 30)]);
    PHP)->finish());
new_lock()->transaction('a', $database->db, fn() => null, 2);

// A transaction can't outlive its lock.
[$before, $db] = [$database->count(), $database->connect()];
throws(\PDOException::class, fn() => new_lock()->transaction('a', $db, function ($db) use ($admin) {
    $db->exec('UPDATE counter SET n = n + 1');
    $admin->exec('KILL ' . $db->query('SELECT CONNECTION_ID()')->fetchColumn());
}));
throws(\PDOException::class, fn() => new_lock()->transaction('a', $db, fn() => null), 'gone away');
same($before, new_lock()->transaction('a', $database->db, $database->count(...)));
done();
--EXPECT--
ok
