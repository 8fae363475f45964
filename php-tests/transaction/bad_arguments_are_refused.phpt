--TEST--
transaction() refuses bad arguments and other drivers before it takes a lock
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessExtension('pdo_sqlite');
--FILE--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

[$lock, $db, $never] = [new_lock(), new \PDO('sqlite::memory:'), fn() => check(false, 'the callback runs')];
throws(\TypeError::class, fn() => $lock->transaction('a', new \stdClass(), $never), '$db', 'must be of type PDO');
throws(\TypeError::class, fn() => $lock->transaction('a', $db, 'no such function'), '$callback');
throws(\TypeError::class, fn() => $lock->transaction(null, $db, $never), '$mutex');
throws(\ValueError::class, fn() => $lock->transaction('', $db, $never), '1 to 4096 bytes');
throws(\ValueError::class, fn() => $lock->transaction([], $db, $never), 'at least one name');
throws(\ValueError::class, fn() => $lock->transaction('a', $db, $never, -1), '$timeout');
$other = new class('sqlite::memory:') extends \PDO {
    public function getAttribute(int $attribute): mixed
    {
        return $attribute === self::ATTR_DRIVER_NAME ? 'odbc' : parent::getAttribute($attribute);
    }
};
throws(\SLock\UnsupportedException::class, fn() => $lock->transaction('a', $other, $never), 'odbc', 'mysql, pgsql, sqlite');
same([[], false], [$lock->locks(), $db->inTransaction()]);
done();
--EXPECT--
ok
