--TEST--
locks() and inspect() show names, holders and waiters, and a placeholder for a name that is not known
--SKIPIF--
<?php

namespace SLock\Testing;

require __DIR__ . '/../support/autoload.php';

Skip::unlessProgram('postgres');
--FILE--
<?php

namespace SLock\Testing;

use SLock\TimeoutException;

require __DIR__ . '/../support/autoload.php';

$server = new PostgreSql();
Backend::choose('postgresql', $server->dsn());
$names = fn(string $prefix) => array_column(briefly(new_lock(prefix: $prefix))->locks(), 'mutex');
$lock = new_lock(prefix: 'shop:');
same([], $lock->locks());
[$holder, $waiter, $blog] = [new Peer(['prefix' => 'shop:']), new Peer(['prefix' => 'shop:']), new Peer(['prefix' => 'blog:'])];
$hostile = "x\n; SELECT pg_advisory_unlock_all(); -- '%41*/\r\0\xff";
$holder->trace($hostile);
$holder->lockAll(['order 1', $hostile, 'gone']);
$holder->release('gone');
$lock->lockShared(7);
$blog->lock('post');
throws(TimeoutException::class, fn() => $holder->lock(7, 0.02));
$waiter->begin('lock', 'order 1', 20);
$server->awaitWaiters(1);

$locks = $lock->locks();
same([['7', 'order 1', $hostile], ['shared', 'exclusive', 'exclusive']], [array_column($locks, 'mutex'), array_column($locks, 'mode')]);
same(getmypid(), $locks[0]['holders'][0]['pid']);
foreach ([$locks[1], $lock->inspect('order 1')] as ['holders' => [$who], 'waiters' => $waiters]) {
    same([$holder->pid, gethostname(), 'child.php', $hostile, INF], [$who['pid'], $who['host'], basename($who['script']), $who['trace'], $who['remaining']]);
    same([$waiter->pid], array_column($waiters, 'pid'));
    between(0, PATIENCE, $waiters[0]['age']);
}

$blog->lockAll(range(1, 500));
$listed = $names('blog:');
same(501, count($listed));
between(300, 450, count(preg_grep('/^__slock__[0-9a-f]{16}$/', $listed)), 'names that had no room');
same(['7', 'order 1', $hostile], $names('shop:'));
$blog->clean();

$session = $server->session();
$session->send('SELECT pg_try_advisory_lock(-5), pg_try_advisory_lock(1, 2);');
$session->expect('t|t');
same(['-5', '__slock__0000000100000002', 'shop:7', 'shop:order 1', "shop:{$hostile}"], $names(''));
done();
--EXPECT--
ok
