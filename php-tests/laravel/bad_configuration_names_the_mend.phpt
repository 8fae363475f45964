--TEST--
Laravel: a store that could not keep Laravel's promises is refused with the mend, and no dump shows a password
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Illuminate\Cache\DatabaseStore;
use Illuminate\Database\MySqlConnection;

require __DIR__ . '/support.php';

throws(\InvalidArgumentException::class, laravel(['values' => null])->store(...), "'values'");
throws(\InvalidArgumentException::class, laravel(['values' => 'slock'])->store(...), "'values'");
throws(\InvalidArgumentException::class, laravel(['values' => 'typo'])->store(...), '[typo]');
throws(\InvalidArgumentException::class, laravel(['dns' => 'redis://host'])->store(...), "'dns'");
throws(\InvalidArgumentException::class, laravel(['renew' => 'never'])->store(...), "'renew'");
throws(\SLock\UnsupportedException::class, fn() => laravel(['dsn' => 'flock://' . Scratch::dir()])->lock('job'), 'outlive a request');

$onMySql = fn(?string $dsn) => laravel(['values' => 'custom', 'dsn' => $dsn])
    ->extend('custom', fn() => $this->repository(new DatabaseStore(new MySqlConnection(fn() => null), 'cache')));
throws(\InvalidArgumentException::class, fn() => $onMySql(null)->lock('job'), "needs a 'dsn'", 'shm://');
throws(\InvalidArgumentException::class, fn() => $onMySql('')->lock('job'), "needs a 'dsn'");
same(true, $onMySql(ini_get('slock.dsn'))->lock('job')->get(fn() => true));

$unreadable = [
    ['client' => 'phpredis-sentinel', 'default' => []],
    ['client' => 'predis', 'default' => ['tcp://127.0.0.1:1', 'options' => ['replication' => 'sentinel']]],
    ['client' => 'predis', 'clusters' => ['default' => [['host' => '127.0.0.1']]]],
];
foreach ($unreadable as $redis) {
    throws(\InvalidArgumentException::class, fn() => laravel(['values' => 'redis'], $redis)->lock('job'), "needs a 'dsn'");
}

// A slock.dsn that hosts share is a choice, and counts.
ini_set('slock.dsn', ($shared = new RedisServer())->dsn());
same(1, $onMySql(null)->lock('job')->get(fn() => $shared->command('EXISTS', Backend::prefix() . 'job')));

$lock = ($store = laravel(['dsn' => 'redis://:hunter2@127.0.0.1:1'])->getStore())->lock('job');
lacks('hunter2', print_r([$store, $lock], true));
done();
--EXPECT--
ok
