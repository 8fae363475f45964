--TEST--
Neither a password nor a token shows in dumps, messages, traces or listings
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('redis-server');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\BackendException;
use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

ini_set('zend.exception_ignore_args', '0');
ini_set('zend.exception_string_param_max_len', '1000');
$server = new RedisServer(password: 'hunter2');
$lock = new SLock($server->dsn());
$lock->lock('a');
$token = $lock->detach('a', 30);
ob_start();
var_dump($lock, (array) $lock, $lock->locks(), SLock::stats());
debug_zval_dump($lock);
var_export($lock);
$wrong = new SLock("redis://:hunter2-old@{$server->address()}");
echo throws(BackendException::class, fn() => $wrong->tryLock('a'));
echo throws(TimeoutException::class, fn() => $lock->lock('a', 0));
// SensitiveParameter came with PHP 8.2.
if (PHP_VERSION_ID >= 80_200) {
    echo throws(\ValueError::class, fn() => new SLock($server->dsn(), timeout: -1));
    echo throws(\ValueError::class, fn() => $lock->adopt('', $token));
}
$shown = ob_get_clean();
lacks('hunter2', $shown);
lacks($token, $shown);
done();
--EXPECT--
ok
