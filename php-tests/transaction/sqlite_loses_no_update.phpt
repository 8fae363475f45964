--TEST--
On SQLite, transaction() loses no update, however the lock or the request fails
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessFpm();
Skip::unlessExtension('pdo_sqlite');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';
require __DIR__ . '/Database.php';

$sleeps = fn($waiter) => str_contains(file_get_contents("/proc/{$waiter->pid}/wchan"), 'nanosleep');
foreach (['DELETE', 'WAL'] as $journal) {
    $database = new Database('sqlite:' . Scratch::file('shop.sqlite'), $sleeps, ['PRAGMA synchronous = OFF']);
    $database->db->exec("PRAGMA journal_mode = {$journal}; PRAGMA busy_timeout = 1234");
    $database->keepsEveryPromise();
    same(1234, $database->db->query('PRAGMA busy_timeout')->fetchColumn());
}

// SQLite ends the transaction behind PDO's back.
$db = $database->db;
$db->exec('CREATE TABLE once (id INT UNIQUE)');
throws(\PDOException::class, fn() => new_lock()->transaction('a', $db, fn() => $db->exec('INSERT OR ROLLBACK INTO once VALUES (1), (1)')));
same(1, new_lock()->transaction('a', $db, fn() => $db->exec('INSERT INTO once VALUES (1)')));
done();
--EXPECT--
ok
