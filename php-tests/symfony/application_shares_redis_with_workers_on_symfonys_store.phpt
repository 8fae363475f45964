--TEST--
A Symfony application: by default the bundle and Symfony's RedisStore keep each other out
--SKIPIF--
<?php
require __DIR__ . '/support.php';
SLock\Testing\Skip::unlessExtension('redis');
SLock\Testing\skip_unless_console();
--FILE--
<?php

namespace SLock\Testing;

use Symfony\Component\Lock\LockFactory;
use Symfony\Component\Lock\Store\RedisStore;

require __DIR__ . '/support.php';

$server = new RedisServer();
Backend::choose('redis', $server->dsn());
configure_application("slock: { dsn: '%env(LOCK_DSN)%' }");
$redis = new \Redis();
$redis->connect('127.0.0.1', $server->port);
$old = (new LockFactory(new RedisStore($redis)))->createLock('default');

same(true, $old->acquire());
same("busy\n", console('app:hold', 'default')->finish());
$old->release();
$new = console('app:hold', 'default');
$new->expect('locked');
same([false, false], [$old->acquire(), $old->acquireRead()]);
done();
--EXPECT--
ok
