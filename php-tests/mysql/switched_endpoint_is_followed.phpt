--TEST--
After a switchover, a worker with a connection to the demoted server locks on the new primary
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('mariadbd');
--FILE--
<?php

namespace SLock\Testing;

use SLock;
use SLock\LostException;

require __DIR__ . '/../support/autoload.php';

[$old, $new] = [new MariaDb(), new MariaDb()];
$endpoint = Scratch::dir() . '/primary.sock';
symlink($old->socket, $endpoint);
$dsn = 'mysql://' . MariaDb::USER . ':' . MariaDb::PASSWORD . "@?socket={$endpoint}";
Backend::choose('mysql', $dsn);
$idle = new Peer(['prefix' => '']);
$idle->release($idle->lock('idle'));
$holder = new SLock($dsn);
$holder->lock('old');

$old->query('SET GLOBAL read_only = 1');
unlink($endpoint);
symlink($new->socket, $endpoint);
same(true, $idle->tryLock('idle'));
same(true, $holder->tryLock('new'));
same("0\t0", $new->query("SELECT IS_FREE_LOCK('idle'), IS_FREE_LOCK('new')"));
throws(LostException::class, fn() => $holder->release('old'), 'read-only');
same(true, $holder->release('new'));
until('the old server is left', fn() => $old->query("SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = 'slock'") === '0');
done();
--EXPECT--
ok
