--TEST--
Laravel: the store keeps its class, methods and values, and every way to a lock leads to SLock
--SKIPIF--
<?php
require __DIR__ . '/support.php';
--FILE--
<?php

namespace SLock\Testing;

use Illuminate\Cache\{ArrayStore, FileStore, RedisStore};
use SLock\Bridge\Laravel\Lock;

require __DIR__ . '/support.php';

class PackageStore extends ArrayStore
{
    public function __construct(private readonly string $secret = 'own') {}

    public function getPrefix(): string
    {
        return $this->secret;
    }
}

final class FinalStore extends FileStore {}

Backend::choose('shm', Backend::start('shm'));
$redis = ['default' => ['host' => '127.0.0.1', 'port' => (new RedisServer())->port]];
$path = Scratch::dir();
$custom = function (object $store) {
    $caches = laravel(['values' => 'custom']);

    return $caches->extend('custom', fn() => $this->repository($store));
};
$cases = [
    [laravel(['values' => 'redis'], $redis), 'redis', RedisStore::class],
    [laravel(['values' => 'file', 'path' => $path]), 'file', FileStore::class],
    [laravel(), 'array', ArrayStore::class],
    [$custom(new PackageStore()), 'custom', PackageStore::class],
    [$custom(new FinalStore(new \Illuminate\Filesystem\Filesystem(), $path)), 'custom', null],
];
foreach ($cases as [$cache, $name, $class]) {
    $theirs = $cache->store($name);
    check($class === null || $cache->getStore() instanceof $class, "the store is a {$class}");
    same([$theirs->supportsTags(), $theirs->getPrefix()], [$cache->supportsTags(), $cache->getPrefix()]);
    same([true, false, 3, 2], [$cache->add('n', 1, 60), $cache->add('n', 9, 60), $cache->increment('n', 2), $cache->decrement('n')]);
    $cache->putMany(['a' => 'A'], 60);
    $theirs->forever('b', 'B');
    same([['a' => 'A'], 'B'], [$theirs->many(['a']), $cache->get('b')]);

    $lock = $cache->lock('job');
    same([Lock::class, true], [$lock::class, $lock->get()]);
    held('job');
    if ($cache->supportsTags()) {
        $cache->tags('people')->put('name', 'value', 60);
        same(['value', false], [$theirs->tags('people')->get('name'), $cache->tags('people')->lock('job')->get()]);
    }
    $cache->flush();
    same([null, true], [$theirs->get('b'), $lock->release()]);
}

// A tenant's prefix moves the locks, and a session's copy of the store moves nothing.
$cache = laravel(['values' => 'redis', 'prefix' => null], $redis);
$first = $cache->lock('job');
(clone $cache->store())->getStore()->setPrefix('session');
same([true, false], [$first->get(), $cache->lock('job')->get()]);
$cache->getStore()->setPrefix('tenant');
same(true, $cache->lock('job')->get());
done();
--EXPECT--
ok
