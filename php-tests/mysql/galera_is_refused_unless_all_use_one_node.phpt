--TEST--
A Galera node is refused by name, unless the DSN says that all clients use it
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
Skip::unlessExtension('pdo_mysql');
Skip::unless(!MariaDb::isMySql() && is_file(MariaDb::GALERA), 'needs MariaDB and its Galera library');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;

require __DIR__ . '/../support/autoload.php';

$node = MariaDb::galeraNode();
$lock = new SLock($node->dsn());
throws(BackendException::class, fn() => $lock->lock('a', INF), 'Galera', 'single_node=1');
same('1', $node->query("SELECT IS_FREE_LOCK('a')"));
throws(SLock\UnsupportedException::class, fn() => new_lock()->transaction('a', new \PDO($node->pdoDsn()), fn() => null), 'wsrep_on');

Backend::choose('mysql', $node->dsn() . '?single_node=1');
$lock = new_lock();
$lock->lock('a');
held('a');
same(true, $lock->release('a'));
free('a');
done();
--EXPECT--
ok
